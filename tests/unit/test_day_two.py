"""Rolls, upgrades, rotations and restores: their order in the graph, and what a preview refuses."""

import pytest

from tests.unit.configs import EXISTING, LIBVIRT, OPENSTACK, SALT, SWARM, edited
from tests.unit.mocks import HOST_KEY, built, declare_stack, refusal

S3 = {"bucket": "kept", "access_key_id": "id", "secret_access_key": "hush-s3"}
BACKUP = {"password": "hush-password", "s3": S3}
PINNED = edited(OPENSTACK, {"kubeadm.version": "1.34.3"})


def edit(edits, base=OPENSTACK):
    after = declare_stack(edited(base, edits), built(base))
    return after.changes_since(built(base)), after


def replaced(changes):
    return sorted(name for name, how in changes.items() if how == "change")


def test_control_nodes_are_replaced_one_after_the_other_and_before_the_pools():
    edits = {"control_plane.size": "large", "control_plane.generation": 2, "pools.general.generation": 2}
    changes, graph = edit(edits)
    assert replaced(changes) == [
        f"prod-{n}" for n in ("control-1", "control-2", "control-3", "general-1", "general-2")
    ]
    for later, earlier in ("control-2", "control-1"), ("control-3", "control-2"), ("general-1", "control-3"):
        assert {f"prod-{earlier}:join", f"prod-{earlier}:keepalived"} <= graph.waits_for(f"prod-{later}")
        assert f"prod-{later}" not in graph.waits_for(f"prod-{earlier}:join")


def test_after_a_roll_nothing_is_due_and_nothing_waits():
    _, rolled = edit({"control_plane.generation": 2})
    for generation in 2, 1:
        again = declare_stack(edited(OPENSTACK, {"control_plane.generation": generation}), rolled)
        assert again.changes_since(rolled) == {}
        assert "prod-control-1:join" not in again.waits_for("prod-control-2")
        assert [
            name for name in again if name.endswith(":leave") and again[name].inputs != rolled[name].inputs
        ] == []


def test_a_pool_rolls_in_as_many_lanes_as_may_be_unavailable():
    base = edited(OPENSTACK, {"pools.general.count": 5, "pools.general.max_unavailable": 2})
    _, graph = edit({"pools.general.generation": 2}, base)

    def after(number):
        return [
            n for n in range(1, 6) if f"prod-general-{n}:join" in graph.waits_for(f"prod-general-{number}")
        ]

    assert [after(number) for number in range(1, 6)] == [[], [], [1], [2], [1, 3]]


@pytest.mark.parametrize(
    ("base", "edits", "machine"),
    [
        (OPENSTACK, {"pools.general.replace": "general-2"}, "prod-general-2"),
        (OPENSTACK, {"control_plane.replace": {"control-2": 1}}, "prod-control-2"),
        (OPENSTACK, {"bastion.generation": 2}, "prod-bastion"),
        (EXISTING, {"pools.work.replace": ["left"]}, "racks-left:claim"),
        (SWARM, {"control_plane.replace": ["m2"]}, "grid-m2:claim"),
        (SALT, {"minions.web.generation": 2}, "fleet-left:claim"),
        (LIBVIRT, {"salt_master.generation": 2}, "home-salt:throwaway-key"),
    ],
)
def test_one_machine_is_replaced_and_goes_before_its_successor_comes(base, edits, machine):
    changes, graph = edit(edits, base)
    assert changes == {machine: "change"}
    assert graph[machine].request.deleteBeforeReplace


def test_managers_roll_one_after_the_other():
    _, graph = edit({"control_plane.generation": 2, "pools.work.generation": 2}, SWARM)
    assert "grid-m2:join" in graph.waits_for("grid-m3:claim")
    assert "grid-w2:claim" not in graph.waits_for("workloads:db:container")


def test_an_upgrade_takes_the_control_plane_first_and_replaces_no_machine():
    changes, graph = edit({"kubeadm.version": "1.35.0", "pools.general.count": 3}, PINNED)
    control, pool = "prod-control:control:settings", "prod-control:general:settings"
    assert replaced(changes) == [control, pool, "prod-control:kubeconfig", "prod-control:network-policy"]
    assert control in graph.waits_for(pool) & graph.waits_for("prod-general-3:join")


@pytest.mark.parametrize(
    ("edits", "steps"),
    [
        ({"kubeadm.kubelet_configuration": {"maxPods": 9}}, ["control:settings", "general:settings"]),
        ({"kubeadm.updates": "2027-01"}, ["control:settings", "general:settings"]),
        ({"kubeadm.api_names": "api.example.org"}, ["control:settings"]),
        ({"kubeadm.renew_certificates": 2027}, ["control:settings", "kubeconfig"]),
    ],
)
def test_a_setting_runs_the_steps_of_the_groups_that_it_concerns(edits, steps):
    changes, graph = edit(edits)
    assert (replaced(changes), graph.warnings) == ([f"prod-control:{step}" for step in steps], [])


def test_a_new_ssh_key_reaches_the_bastion_first_and_leaves_no_node_out_of_date():
    changes, graph = edit({"openstack.ssh.public_keys": HOST_KEY})
    assert {name.rpartition(":")[2] for name in changes} == {"keys"}
    assert "prod-bastion:keys" in graph.waits_for("prod-general-1:keys")
    assert graph.warnings == []


def test_salt_is_upgraded_on_the_master_first():
    _, graph = edit({"salt_master.version": 3009}, SALT)
    assert "salt:master" in graph.waits_for("salt:left:minion")


def test_a_restore_replaces_all_control_nodes_at_once_and_founds_only_once():
    base = edited(OPENSTACK, {"control_plane.backup": BACKUP})
    edits = {"control_plane.generation": 2, "control_plane.restore": "latest"}
    changes, graph = edit(edits, base)
    assert "prod-control:found" in replaced(changes)
    assert "prod-control-3" in graph.waits_for("prod-control:found")
    assert not [name for name, each in graph.items() if "hush" in each.visible]
    assert declare_stack(edited(base, {"control_plane.generation": 2}), graph).changes_since(graph) == {}


VOLUME = {"pools.general.volumes": {"data": {"size_gb": 5, "delete_with_node": True}}}


@pytest.mark.parametrize(
    ("base", "edits", "cause"),
    [
        (PINNED, {"kubeadm.version": "1.36.0"}, "Go to 1.35 first"),
        (PINNED, {"kubeadm.version": "1.34.2"}, "cannot be downgraded"),
        (EXISTING, {"control_plane.generation": 2}, "Grow to three"),
        (EXISTING, {"control_plane.nodes": ["right"]}, "none of brain stays"),
        (OPENSTACK, {"control_plane.max_unavailable": 2}, "one at a time"),
        (OPENSTACK, {"control_plane.restore": "latest"}, "Give backup too"),
        (OPENSTACK, {"control_plane.backup": {"password": "x"}}, "Give s3 or host"),
        (OPENSTACK, {"pools.general.replace": "general-9"}, "no such node"),
        (
            OPENSTACK,
            {"openstack.ssh": {"public_keys": HOST_KEY, "revoked_keys": HOST_KEY}},
            "Take it out there",
        ),
        (edited(OPENSTACK, VOLUME), {"pools.general.volumes.data.size_gb": 4}, "cannot shrink"),
        (edited(OPENSTACK, VOLUME), {"pools.general.volumes": None}, "force: {general-1: [volumes]}"),
    ],
)
def test_refused(base, edits, cause):
    assert cause in refusal(edited(base, edits), built(base))


def test_a_loss_of_data_can_be_forced(monkeypatch):
    monkeypatch.setenv("RACKWRIGHT_FORCE_REMOVE", "general-1,general-2")
    changes, _ = edit({"pools.general.volumes": None}, edited(OPENSTACK, VOLUME))
    assert changes["prod-general-1:volume:data"] == "delete"
