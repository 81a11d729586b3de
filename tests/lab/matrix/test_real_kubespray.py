"""Kubespray's own playbooks on existing hosts. Each test takes the cluster as the one before left it.

The lab fetches Kubespray from GitHub, or from the clone that RACKWRIGHT_LAB_KUBESPRAY names.
"""

import pytest

from rackwright_lab.build import kubespray
from rackwright_lab.build.conda import EARLIER_VERSION
from rackwright_lab.requirements import Requirements, kubespray_checkout
from tests.lab.harness import OPERATORS, VERSION, await_boot, eventually, lab, on_host

REQUIREMENTS = Requirements(images=("debian-13",), kubespray=kubespray_checkout())
HOUR = 3600


@pytest.fixture(scope="module")
def add_host(new_host):
    def add(name):
        entry = new_host(name, "debian-13")
        await_boot(name)
        return entry

    return add


@pytest.fixture(scope="module")
def stack(add_host, new_stack, key):
    hosts = {name: add_host(name) for name in ("gate", "c1", "c2", "c3")}
    stack = new_stack("spray")
    stack.configure(
        {
            "program": "kubespray",
            "name": "spray",
            "existing_hosts": {"hosts": hosts, "ssh": {"user": "debian", "private_key": {"file": str(key)}}},
            "bastion": {"node": "gate", "allow_from": OPERATORS},
            "kubespray": {"version": EARLIER_VERSION, "variables": {"file": str(kubespray.VARIABLES)}},
            "control_plane": {"nodes": ["c1", "c2", "c3"], "endpoint": "bastion", "run_workloads": True},
        }
    )
    return stack


def in_cluster(*nodes):
    """Kubespray's nodes have the stack's name before their own."""
    return [f"spray-{node}" for node in nodes]


def swap(stack, add_host, old, new, nodes):
    hosts = {f"existing_hosts.hosts.{old}": None, f"existing_hosts.hosts.{new}": add_host(new)}
    stack.edit(hosts | {"control_plane.nodes": nodes})
    stack.up(timeout=HOUR)
    assert stack.etcd_members(*in_cluster(new), pki="/etc/kubernetes/ssl/etcd") == in_cluster(*nodes)
    assert sorted(stack.nodes()) == stack.ready_nodes() == in_cluster(*nodes, "w1")


def assert_is_reset(host):
    assert on_host(host, "pgrep -l 'kube|etcd' || true; find /var/lib/etcd -mindepth 1") == ""


def test_create(stack):
    """Kubespray builds three control nodes, and a second run has nothing to do."""
    stack.up()
    assert stack.ready_nodes() == in_cluster("c1", "c2", "c3")
    assert stack.changes() == {}


def test_grow(stack, add_host):
    """Kubespray adds a worker, and one pod reaches another through a Service."""
    stack.edit({"existing_hosts.hosts.w1": add_host("w1"), "pools": {"general": {"nodes": ["w1"]}}})
    stack.up()
    stack.check_service(*in_cluster("w1", "c2"))


def test_remove_a_dead_control_node(stack, add_host):
    """Kubespray removes the first control node, which is dead, and adds another."""
    lab("host", "kill", "c1")
    eventually(lambda: "spray-c1" not in stack.ready_nodes(), 180)
    swap(stack, add_host, "c1", "c4", ["c2", "c3", "c4"])


def test_swap_a_control_node(stack, add_host):
    """Kubespray swaps a working control node for another."""
    swap(stack, add_host, "c2", "c5", ["c3", "c4", "c5"])
    assert_is_reset("c2")


def test_upgrade(stack):
    """Kubespray upgrades the cluster from 1.33.4 to 1.34.3."""
    stack.edit({"kubespray.version": VERSION})
    stack.up(timeout=HOUR)
    assert {node["status"]["nodeInfo"]["kubeletVersion"] for node in stack.nodes().values()} == {
        f"v{VERSION}"
    }
    assert stack.ready_nodes() == in_cluster("c3", "c4", "c5", "w1")


def test_destroy(stack):
    """Kubespray resets the hosts on `destroy`."""
    stack.destroy()
    for host in "c3", "w1":
        assert_is_reset(host)
