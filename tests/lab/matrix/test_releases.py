"""A cluster on OpenStack and Debian 13 for each current release. Its tests take it as the last left it."""

import os

import pytest

from rackwright.distributions.kubernetes.versions import DEFAULT_VERSION
from rackwright_lab.requirements import Requirements
from tests.lab import stores
from tests.lab.harness import OPERATORS, lab, on_host, server_ids
from tests.lab.outages import power_off

RELEASES = ("1.35.4", DEFAULT_VERSION, "1.37.2")
REQUIREMENTS = Requirements().plus(["debian-13"], RELEASES)
CONTROL = ["control-1", "control-2", "control-3"]
NODES = [*CONTROL, "general-1"]


@pytest.fixture(scope="module", params=RELEASES)
def version(request):
    return request.param


@pytest.fixture(scope="module")
def stack(new_stack, version):
    name = "v" + version.split(".")[1]
    stack = new_stack(name)
    with stores.s3(name, {"KEY"}) as endpoint:
        stack.configure(
            {
                "name": name,
                "openstack": {"image": "debian-13"},
                "bastion": {"size": "m1.small", "allow_from": OPERATORS},
                **({} if version == DEFAULT_VERSION else {"kubeadm": {"version": version}}),
                "control_plane": {
                    "size": "m1.medium",
                    "count": len(CONTROL),
                    "run_workloads": True,
                    "backup": stores.s3_backup(endpoint, name, "KEY", schedule="yearly"),
                },
                "pools": {"general": {"size": "m1.small", "count": 1}},
            }
        )
        yield stack
        if not os.environ.get("KEEP_LAB"):
            stack.destroy()


def replaced(cloud, stack, earlier):
    now = server_ids(cloud, f"{stack.name}-")
    return sorted(name for name in earlier if now[name] != earlier[name])


def test_create(stack, version):
    """Kubernetes {version}: a cluster comes up, and one pod reaches another through a Service."""
    said = stack.up()
    assert [line for line in said.splitlines() if "warning: " in line and "from $PATH" not in line] == []
    assert stack.ready_nodes() == NODES
    for node in stack.nodes().values():
        runs = node["status"]["nodeInfo"]
        assert runs["kubeletVersion"] == f"v{version}"
        assert runs["containerRuntimeVersion"].startswith("containerd://2.")
        assert runs["osImage"].startswith("Debian GNU/Linux 13")
    stack.check_service("general-1", "control-2")
    assert stack.changes() == {}


def test_replace(stack, cloud):
    """Kubernetes {version}: a control node and a worker are replaced."""
    earlier = server_ids(cloud, f"{stack.name}-")
    stack.edit({"control_plane.replace": ["control-1"], "pools.general.replace": ["general-1"]})
    stack.up()
    assert replaced(cloud, stack, earlier) == ["control-1", "general-1"]
    assert stack.etcd_members("control-1") == CONTROL
    assert stack.ready_nodes() == NODES


def test_restore(stack, cloud):
    """Kubernetes {version}: all control nodes are lost, and restored from a backup."""
    earlier = server_ids(cloud, f"{stack.name}-")
    stack.kubectl("create", "configmap", "saved", "--from-literal=balance=42")
    on_host(f"{stack.name}-control-2", f"rackwright-backup-{stack.name}-control now")
    stack.kubectl("create", "configmap", "unsaved")
    for node in CONTROL:
        lab("host", "kill", f"{stack.name}-{node}")
        power_off(cloud, f"{stack.name}-{node}")
    stack.repair(*CONTROL)
    assert replaced(cloud, stack, earlier) == CONTROL
    assert stack.kubectl("get", "configmap", "saved", "-o", "jsonpath={.data.balance}") == "42"
    assert "unsaved" not in stack.kubectl("get", "configmaps")
    assert stack.etcd_members("control-3") == CONTROL
    assert stack.ready_nodes() == NODES
