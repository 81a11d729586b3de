"""A cluster that the real Kubespray has made is adopted. Each test takes it as the one before left it."""

import pytest

from rackwright_lab.build import kubespray
from rackwright_lab.build.conda import EARLIER_VERSION
from rackwright_lab.requirements import Requirements, kubespray_checkout
from tests.lab import adopting, stores
from tests.lab.harness import OPERATORS, VERSION, await_boot, eventually, on_host

REQUIREMENTS = Requirements(images=("debian-13",), kubespray=kubespray_checkout())
CONTROL, WORKER, ADDED = "made-k1", "made-k2", "k3"
"""The nodes' names. Kubespray's have those of their hosts in the lab after the dash."""
_FORGET = "bash /etc/rackwright/release.d/90-firewall; rm -rf /etc/rackwright /var/lib/rackwright"


@pytest.fixture(scope="module")
def hosts(new_host, new_stack, key):
    """Another stack runs Kubespray's playbooks, and is then forgotten with all that it has added."""
    hosts = {name: new_host(name, "debian-13") for name in ("k1", "k2", "k3")}
    for name in hosts:
        await_boot(name)
    maker = new_stack("made")
    maker.configure(
        {
            "program": "kubespray",
            "name": "made",
            "existing_hosts": {"hosts": hosts, "ssh": {"user": "debian", "private_key": {"file": str(key)}}},
            "kubespray": {"version": EARLIER_VERSION, "variables": {"file": str(kubespray.VARIABLES)}},
            "control_plane": {
                "nodes": ["k1"],
                "allow_from": OPERATORS,
                "endpoint": {"kind": "external", "address": hosts["k1"]["address"]},
            },
            "pools": {"general": {"nodes": ["k2"]}},
        }
    )
    maker.up("--skip-preview")
    assert maker.drift() == []
    maker.pulumi("stack", "rm", "--yes", "--force")
    maker.pulumi("stack", "init")
    for name in "k1", "k2":
        on_host(name, _FORGET)
    return hosts


@pytest.fixture(scope="module")
def stack(new_stack, hosts):
    stack = new_stack("taken")
    adopting.lend_kubeconfig(stack, "k1")
    stack.kubectl("create", "secret", "generic", "till", "--from-literal=pin=hush-pin")
    stack.kubectl("wait", "--for=condition=Ready", "--timeout=300s", "-A", "--all", "pods")
    return stack


@pytest.fixture(scope="module")
def store(site):
    with stores.s3("taken", {"KEY"}) as endpoint:
        yield stores.s3_backup(endpoint, "taken", "KEY", schedule="yearly")


def pin(stack):
    return stack.kubectl("get", "secret", "till", "-o", "go-template={{base64decode .data.pin}}")


def test_adopt(stack, hosts, key):
    """A cluster of Kubespray is adopted from the printed config, with no container restarted."""
    before = adopting.processes(["k1", "k2"])
    stack.configure(adopting.printed_config(stack, hosts["k1"], key)[1])
    with adopting.watching_api(hosts["k1"]["address"]) as api:
        stack.up()
        api.assert_unbroken()
    assert adopting.processes(["k1", "k2"]) == before
    assert (stack.changes(), stack.drift()) == ({}, [])


def test_grow(stack, hosts, store):
    """It gets a worker from kubeadm, whose pod reaches one on Kubespray's worker."""
    stack.edit(
        {
            f"existing_hosts.hosts.{ADDED}": hosts["k3"],
            "pools.general.nodes": [WORKER, ADDED],
            "control_plane.backup": store,
        }
    )
    stack.up()
    stack.check_service(WORKER, ADDED)
    for name in "web", "client":
        stack.stop_pod(name)
    stack.kubectl("delete", "service", "web")


def test_upgrade(stack):
    """It is upgraded from 1.33.4 to 1.34.3, which moves Kubespray's nodes to packages."""
    stack.edit({"kubeadm.version": VERSION})
    stack.up()
    assert adopting.versions(stack) == {VERSION}
    assert "/usr/bin/kubelet" in on_host("k2", "pgrep -a kubelet")
    assert "- 10.233.0.3" in on_host("k2", "cat /var/lib/kubelet/config.yaml")
    assert (pin(stack), stack.drift()) == ("hush-pin", [])


def test_shrink(stack):
    """Kubespray's worker is removed and reset."""
    stack.edit({"pools.general.nodes": [ADDED]})
    stack.up()
    assert stack.ready_nodes() == [ADDED, CONTROL]
    adopting.assert_is_reset("k2")


def test_restore(stack):
    """It is restored from a snapshot, with the Secrets that Kubespray's key has encrypted."""
    on_host("k1", "rackwright-backup-taken-control now")
    stack.kubectl("delete", "secret", "till")
    on_host("k1", "systemctl stop kubelet; pkill -9 'kube-apiserver|etcd'")
    stack.edit({"control_plane.generation": 2, "control_plane.restore": "latest"})
    stack.up()
    assert pin(stack) == "hush-pin"
    eventually(lambda: stack.ready_nodes() == [ADDED, CONTROL])
    stack.check_service(CONTROL, ADDED)
