"""A control plane of five nodes, on the default release. Each test takes it as the one before left it."""

import pytest

from rackwright.distributions.kubernetes.versions import DEFAULT_VERSION
from rackwright_lab.requirements import Requirements
from tests.lab.harness import OPERATORS, eventually, lab

REQUIREMENTS = Requirements().plus(["debian-13"], [DEFAULT_VERSION])
CONTROL = [f"control-{number}" for number in range(1, 6)]


@pytest.fixture(scope="module")
def stack(new_stack):
    stack = new_stack("five")
    stack.configure(
        {
            "name": "five",
            "openstack": {"image": "debian-13"},
            "bastion": {"size": "m1.small", "allow_from": OPERATORS},
            "control_plane": {"size": "m1.medium", "nodes": CONTROL, "run_workloads": True},
        }
    )
    return stack


def test_create(stack):
    """Five control nodes come up."""
    stack.up()
    assert stack.ready_nodes() == CONTROL
    assert stack.etcd_members("control-5") == CONTROL


def test_two_die(stack):
    """Two of the five die. The API still takes writes, and both are taken out in one run."""
    for node in CONTROL[:2]:
        lab("host", "kill", f"five-{node}")
    eventually(lambda: stack.kubectl("create", "configmap", "after"), 180)
    eventually(lambda: stack.ready_nodes() == CONTROL[2:], 180)
    stack.edit({"control_plane.nodes": CONTROL[2:]})
    stack.up()
    assert sorted(stack.nodes()) == stack.etcd_members("control-5") == CONTROL[2:]
    assert stack.kubectl("get", "configmap", "after")
