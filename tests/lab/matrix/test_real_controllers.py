"""The real OpenStack cloud controller and Cinder CSI. Each test takes the cluster as the last left it."""

import pytest

from rackwright.distributions.kubernetes.versions import DEFAULT_VERSION
from rackwright_lab.build import cloud_controllers
from rackwright_lab.requirements import Requirements
from tests.lab.harness import OPERATORS, eventually, inventory, lab

REQUIREMENTS = Requirements().plus(["debian-13"], [DEFAULT_VERSION])
MISSING = sorted(set(cloud_controllers.PROGRAMS) - set(cloud_controllers.installed()))
pytestmark = pytest.mark.skipif(bool(MISSING), reason=f"PATH lacks {', '.join(MISSING)}")

CLAIM = {
    "apiVersion": "v1",
    "kind": "PersistentVolumeClaim",
    "metadata": {"name": "ledger"},
    "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
}
SERVER = {
    "name": "web",
    "image": "registry.k8s.io/busybox:1",
    "args": ["httpd", "-f", "-p", "8080", "-h", "/data"],
    "volumeMounts": [{"name": "data", "mountPath": "/data"}],
}
POD = {
    "containers": [SERVER],
    "terminationGracePeriodSeconds": 0,
    "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "ledger"}}],
}
DEPLOYMENT = {
    "apiVersion": "apps/v1",
    "kind": "Deployment",
    "metadata": {"name": "web"},
    "spec": {
        "selector": {"matchLabels": {"run": "web"}},
        "template": {"metadata": {"labels": {"run": "web"}}, "spec": POD},
    },
}


@pytest.fixture(scope="module")
def before(cloud):
    return inventory(cloud)


@pytest.fixture(scope="module")
def stack(new_stack, before):
    stack = new_stack("real")
    controller = {"cinder": True, "config": {"Metadata": {"search-order": "configDrive"}}}
    stack.configure(
        {
            "name": "real",
            "openstack": {"image": "debian-13"},
            "bastion": {"size": "m1.small", "allow_from": OPERATORS},
            "kubeadm": {"cloud_controller": controller},
            "control_plane": {"size": "m1.medium"},
            "pools": {"general": {"size": "m1.small", "nodes": ["general-1", "general-2"]}},
        }
    )
    stack.up()
    return stack


def fetch_balance(stack):
    address = "jsonpath={.status.loadBalancer.ingress[0].ip}"
    found = eventually(lambda: stack.kubectl("get", "service", "web", "-o", address))
    return eventually(lambda: lab("exec", "--", "curl", "-fsS", "-m", "3", f"http://{found}/balance"), 240)


def test_a_claim_binds(stack, cloud):
    """With the real Cinder CSI, a claim binds to a new volume, and a pod writes to it."""
    stack.create(CLAIM, DEPLOYMENT)
    eventually(lambda: stack.nodes_running("web"), 300)
    stack.kubectl("exec", "deployment/web", "--", "sh", "-c", "printf 42 >/data/balance")
    (volume,) = cloud.block_storage.volumes()
    assert volume.name == stack.kubectl("get", "pvc", "ledger", "-o", "jsonpath={.spec.volumeName}")
    assert volume.status == "in-use"


def test_a_service_answers(stack):
    """With the real cloud controller, a Service of type LoadBalancer answers on a floating IP."""
    stack.kubectl("expose", "deployment", "web", "--type=LoadBalancer", "--port=80", "--target-port=8080")
    assert fetch_balance(stack) == "42"


def test_the_data_follows(stack):
    """The pod's node is removed from its pool, and the pod's data follows it to another node."""
    (other,) = {"general-1", "general-2"} - set(stack.nodes_running("web"))
    stack.edit({"pools.general.nodes": [other]})
    stack.up()
    eventually(lambda: stack.nodes_running("web") == [other], 300)
    assert fetch_balance(stack) == "42"


def test_destroy(stack, cloud, before):
    """`destroy` leaves none of the load balancers, floating IPs and volumes that these two made."""
    stack.edit({"kubeadm.delete_volumes_on_destroy": True})
    stack.up()
    stack.destroy()
    assert inventory(cloud) == before
