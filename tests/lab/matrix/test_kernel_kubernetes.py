"""A worker with a kernel of its own, beside lab hosts. Each test takes the cluster as the last left it."""

import pytest

from rackwright.distributions.kubernetes.versions import DEFAULT_VERSION
from rackwright_lab.requirements import Requirements
from tests.lab.harness import OPERATORS, await_boot, eventually, on_host
from tests.lab.matrix import guests

ARTIFACTS = [guests.IMAGE]
REQUIREMENTS = Requirements().plus(["debian-13"], [DEFAULT_VERSION])

# The lab has no image of the provisioner, so the test makes the volume that it would.
_WRITER = """
apiVersion: v1
kind: PersistentVolume
metadata: {name: shared}
spec:
  storageClassName: nfs
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteMany]
  nfs: {server: SERVER, path: /srv/nfs}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: shared}
spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: writer}
spec:
  nodeName: real
  restartPolicy: Never
  volumes: [{name: shared, persistentVolumeClaim: {claimName: shared}}]
  containers:
    - name: writer
      image: registry.k8s.io/busybox:1
      command: [sh, -c, 'echo from-a-pod >/shared/note']
      volumeMounts: [{name: shared, mountPath: /shared}]
"""


@pytest.fixture(scope="module")
def guest(site, key, tmp_path_factory):
    with guests.booted(tmp_path_factory.mktemp("guest"), "real", 220, key) as guest:
        yield guest


@pytest.fixture(scope="module")
def hosts(guest, new_host):
    found = {name: new_host(name, "debian-13") for name in ("gate", "brain")}
    for name in found:
        await_boot(name)
    guests.await_boot(guest)
    return found | {"real": guest.entry}


@pytest.fixture(scope="module")
def stack(hosts, new_stack, key):
    stack = new_stack("kernel")
    stack.configure(
        {
            "name": "kernel",
            "existing_hosts": {"hosts": hosts, "ssh": {"user": "debian", "private_key": {"file": str(key)}}},
            "bastion": {"node": "gate", "allow_from": OPERATORS},
            "control_plane": {"nodes": ["brain"], "endpoint": "bastion", "run_workloads": True},
            "pools": {"general": {"nodes": ["real"]}},
            "nfs": True,
        }
    )
    return stack


def test_cgroup_v2(stack, guest):
    """A real kernel: a worker on cgroup v2 joins, and its pod reaches one on another node."""
    # A lab host's root is an overlay, which Ganesha cannot export. This other folder is on ext4.
    on_host("gate", "mkdir /srv/nfs && mount --bind /var/lib/docker /srv/nfs")
    stack.up()
    assert guest.run("stat --file-system --format=%T /sys/fs/cgroup") == "cgroup2fs"
    assert stack.ready_nodes() == ["brain", "real"]
    stack.check_service("brain", "real")
    assert stack.kubectl("exec", "client", "--", "cat", "/sys/fs/cgroup/memory.max").strip() == "max"


def test_nfs(stack, hosts):
    """A real kernel: a pod writes to `NfsStorage`, through a volume that the test makes."""
    stack.kubectl("create", "-f", "-", input=_WRITER.replace("SERVER", hosts["gate"]["address"]))
    assert eventually(lambda: on_host("gate", "cat /srv/nfs/note"), 300) == "from-a-pod"
    stack.kubectl("delete", "pod/writer", "pvc/shared", "pv/shared")
