"""A new name, or a new parent, must not build a second cluster."""

import pulumi
import pytest

from rackwright import ConfigError, ControlPlane, WorkerPool
from rackwright.clouds import OpenStack
from rackwright.kubeadm import Kubeadm
from tests.unit.configs import EXISTING, OPENSTACK, SALT, SWARM, edited
from tests.unit.mocks import built, declare, declare_stack, refusal


def program(*names, moved=None, pool="work", node="a"):
    def options(part):
        parent = pulumi.ComponentResource("acme:index:Site", "site") if part == moved else None
        return pulumi.ResourceOptions(parent=parent)

    def declare_all():
        cloud = OpenStack("prod", image="debian-12", opts=options("cloud"))
        for name in names:
            control = ControlPlane(
                name,
                cloud=cloud,
                distribution=Kubeadm(),
                size="small",
                allow_from=["198.51.100.0/24"],
                opts=options("control"),
            )
        WorkerPool(pool, control_plane=control, size="small", nodes=[node], opts=options("pool"))

    return declare_all


@pytest.mark.parametrize("config", [OPENSTACK, EXISTING, SALT, SWARM], ids=lambda each: each["name"])
def test_the_name_of_a_running_stack_cannot_change(config):
    said = refusal(edited(config, {"name": "other"}), built(config))
    assert f"name: got 'other', but the machines were built as '{config['name']}'" in said


def test_the_kind_of_cloud_cannot_change():
    assert "its machines are on OpenStack" in refusal(edited(EXISTING, {"name": "prod"}), built(OPENSTACK))


def test_a_control_plane_cannot_be_renamed():
    with pytest.raises(ConfigError, match="the running control plane is 'control'"):
        declare(program("main"), declare(program("control")))


def test_a_second_cluster_can_be_added_and_the_first_dropped_later():
    both = declare(program("green", "blue"), declare(program("blue")))
    assert "prod-green-1" in declare(program("green", node="b"), both)


@pytest.mark.parametrize("part", ["cloud", "control", "pool"])
def test_a_move_is_refused_in_the_first_run_after_an_upgrade(part):
    earlier = declare(program("control"))
    earlier.outputs = {key: each for key, each in earlier.outputs.items() if not key[1].endswith(":parent")}
    with pytest.raises(ConfigError, match="another parent than before"):
        declare(program("control", moved=part), earlier)


@pytest.mark.parametrize("part", ["cloud", "control", "pool"])
def test_a_move_is_refused_unless_pulumi_finds_the_old_resources(part):
    earlier = declare(program("control"))
    assert declare(program("control", moved=part), earlier).changes_since(earlier) == {"site": "create"}
    # Without an alias, Pulumi makes the moved resources anew.
    owner = {"cloud": "prod", "control": "prod-control", "pool": "prod-work"}[part]
    del earlier.state["pulumi:index:Stash", f"{owner}:parent"]
    with pytest.raises(ConfigError, match="another parent than before"):
        declare(program("control", moved=part), earlier)


def test_a_pool_that_keeps_its_nodes_can_be_renamed():
    earlier = declare(program("control"))
    assert "prod-a" not in declare(program("control", pool="labour"), earlier).changes_since(earlier)


def test_a_control_node_cannot_become_a_worker_in_one_run():
    named = edited(OPENSTACK, {"control_plane.count": None, "control_plane.nodes": ["x", "y", "z"]})
    edits = {"control_plane.nodes": ["x"], "pools.general": {"size": "small", "nodes": ["y"]}}
    assert "y is a node of control, and cannot move" in refusal(edited(named, edits), declare_stack(named))
