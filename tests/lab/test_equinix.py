"""A swarm on Equinix Metal, whose plugin is a stand-in that boots real hosts."""

import pytest

from rackwright_lab.addresses import STRANGER
from tests.lab import swarms
from tests.lab.harness import OPERATORS, connects, lab

pytestmark = pytest.mark.long


def test_a_swarm_comes_up_behind_the_bastion_rolls_and_is_destroyed_without_its_manager(new_stack):
    stack = new_stack("metal")
    stack.configure(
        {
            "program": "swarm",
            "name": "am",
            "equinix_metal": {"metro": "am", "addresses": 256, "auth_token": "hush"},
            "bastion": {"size": "c3.small.x86", "allow_from": OPERATORS},
            "control_plane": {"size": "c3.small.x86", "count": 1},
            "pools": {"work": {"size": "c3.small.x86", "count": 1}},
            "swarm": {"networks": {"site": {"subnet": "10.12.0.0/24", "dynamic_subnet": "10.13.0.0/24"}}},
            "workloads": {"containers": {"spare": "work-1"}},
        }
    )
    stack.up()
    first = stack.outputs()
    assert not connects(first["bastion_address"], 22, STRANGER)
    assert not connects(first["control_nodes"]["control-1"], 22)
    assert not connects(first["control_nodes"]["control-1"], 2377)

    stack.edit({"pools.work.generation": 2})
    stack.up()
    assert swarms.nodes("am-control-1")["work-1"]["ID"] != first["status"]["workers"]["work-1"]["id"]
    assert swarms.roles("am-control-1") == {"control-1": "manager", "work-1": "worker"}
    assert stack.changes() == {}
    lab("host", "kill", "am-control-1")
    stack.destroy()
    assert "am-" not in lab("hosts")
