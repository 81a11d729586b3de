"""What an edit of a running stack touches."""

import pytest

from tests.unit.configs import EXISTING, OPENSTACK, edited
from tests.unit.mocks import built, declare_stack, refusal


def edit(edits, base=OPENSTACK):
    before = built(base)
    after = declare_stack(edited(base, edits), before)
    return after.changes_since(before), after


def test_the_same_config_changes_nothing():
    changes, graph = edit({})
    assert (changes, graph.warnings) == ({}, [])


def test_a_new_worker_is_seven_resources_and_touches_no_other():
    changes, _ = edit({"pools.general.count": 3})
    parts = ["", ":port", ":first-contact", ":prepare", ":join", ":leave", ":node"]
    assert changes == {f"prod-general-3{part}": "create" for part in parts}


def test_dropping_a_named_node_touches_no_other():
    base = edited(OPENSTACK, {"pools.general": {"size": "small", "nodes": list("abc"), "zones": ["x", "y"]}})
    changes, _ = edit({"pools.general.nodes": ["c", "a"]}, base)
    assert {(name.split(":")[0], change) for name, change in changes.items()} == {("prod-b", "delete")}


def test_dropping_the_middle_pool_touches_no_other():
    base = edited(OPENSTACK, {"pools": {name: {"size": "small", "count": 1} for name in ("p", "mid", "q")}})
    changes, _ = edit({"pools.mid": None}, base)
    assert set(changes.values()) == {"delete"}
    assert [name for name in changes if "mid" not in name] == []


@pytest.mark.parametrize(
    ("setting", "value"),
    [("image", "debian-13"), ("size", "large"), ("zone", "east"), ("cloud_init", {"runcmd": ["true"]})],
)
def test_a_boot_setting_leaves_running_nodes_alone_and_lists_them(setting, value):
    changes, graph = edit({f"pools.general.{setting}": value})
    assert changes == {}
    assert sorted(warning.split(". ")[0] for warning in graph.warnings) == [
        f"general-{number} is out of date ({setting})" for number in (1, 2)
    ]


def test_a_new_node_gets_the_new_image():
    _, graph = edit({"pools.general.image": "debian-13", "pools.general.count": 3})
    assert graph["prod-general-3"].inputs["imageId"] == "debian-13-id"
    assert len(graph.warnings) == 2


def test_a_new_size_for_control_nodes_takes_none_down():
    changes, graph = edit({"control_plane.size": "large"})
    assert (changes, len(graph.warnings)) == ({}, 3)


def test_a_new_bastion_runs_no_step_on_a_node():
    changes, _ = edit({"bastion.node": "door"})
    assert {name.split(":")[0] for name in changes} == {"prod-bastion", "prod-door"}


def test_a_new_control_node_runs_no_step_on_a_worker():
    changes, _ = edit({"control_plane.count": 5})
    assert "prod-control-5:join" in changes
    assert [name for name in changes if "general" in name] == []


def test_labels_change_one_step():
    changes, _ = edit({"pools.general.labels": {"tier": "gold"}})
    assert changes == {"prod-control:general:labels": "change"}


def test_reordered_rules_and_ranges_change_nothing():
    rules = [{"ports": "80,443", "remote": ["10.1.0.0/16", "10.2.0.0/16"]}]
    flipped = [{"ports": port, "remote": ["10.2.0.0/16", "10.1.0.0/16"]} for port in (443, 80)]
    for base, pool in (OPENSTACK, "general"), (EXISTING, "work"):
        path = f"pools.{pool}.rules"
        assert edit({path: flipped}, edited(base, {path: rules}))[0] == {}


def test_with_a_cidr_a_new_existing_host_changes_no_other_firewall():
    base = edited(EXISTING, {"existing_hosts.cidr": "192.0.2.0/24"})
    more = {"address": "192.0.2.99", "host_key": base["existing_hosts"]["hosts"]["left"]["host_key"]}
    changes, _ = edit({"existing_hosts.hosts.more": more, "pools.work.nodes": ["left", "more"]}, base)
    assert "racks-work:arrivals" in changes
    assert {name.split(":")[0] for name in changes if name != "racks-work:arrivals"} == {"racks-more"}


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("kubeadm.pod_cidr", "10.200.0.0/16"),
        ("kubeadm.service_domain", "other.test"),
        ("kubeadm.cni", "none"),
        ("openstack.cidr", "10.43.0.0/20"),
        ("control_plane.endpoint", "octavia"),
    ],
)
def test_what_a_cluster_was_built_with_cannot_change(path, value):
    assert "which cannot be changed" in refusal(edited(OPENSTACK, {path: value}), built(OPENSTACK))


def test_a_new_default_version_leaves_a_cluster_where_it_is(monkeypatch):
    before = built(OPENSTACK)
    monkeypatch.setattr("rackwright.distributions.kubeadm.versions.DEFAULT_VERSION", "1.99.0")
    after = declare_stack(edited(OPENSTACK, {"pools.general.count": 3}), before)
    assert "1.99" not in after["prod-general-3:prepare"].inputs["stdin"]
    assert "1.99" in declare_stack(OPENSTACK)["prod-general-1:prepare"].inputs["stdin"]
