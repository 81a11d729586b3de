"""Edits that look harmless, and edits that are taken back, lose nothing of a kubeadm cluster.

Each test takes the stack as the one before left it.
"""

import json

import pytest

from tests.lab.harness import OPERATORS, VERSION, eventually, on_host, server_ids

pytestmark = [pytest.mark.long, pytest.mark.heavy]

DATA = {"size_gb": 1, "mount": "/srv/data"}
NODES = ["control-1", "general-1", "general-2"]


@pytest.fixture(scope="module")
def stack(new_stack, cloud):
    stack = new_stack("kept")
    stack.configure(
        {
            "name": "kept",
            "openstack": {"image": "debian-12"},
            "kubeadm": {"version": VERSION, "drain_timeout_seconds": 8},
            "control_plane": {"size": "m1.medium", "count": 1, "allow_from": OPERATORS},
            "pools": {"general": {"size": "m1.small", "count": 2, "volumes": {"data": DATA}}},
        }
    )
    stack.up()
    for node in "general-1", "general-2":
        on_host(f"kept-{node}", f"echo {node} >/srv/data/owner; sync")
    stack.volumes = volumes(cloud)
    yield stack
    stack.destroy()
    for _, volume_id in volumes(cloud):
        cloud.block_storage.delete_volume(volume_id)


def volumes(cloud):
    return sorted((each.name, each.id) for each in cloud.block_storage.volumes() if "kept-" in each.name)


def assert_data_is_back(stack, cloud):
    assert volumes(cloud) == stack.volumes
    for node in "general-1", "general-2":
        assert on_host(f"kept-{node}", "cat /srv/data/owner") == node


def test_a_machine_that_is_due_is_not_replaced_by_a_targeted_run(stack, cloud):
    servers = server_ids(cloud, "kept-")
    resources = json.loads(stack.pulumi("stack", "export"))["deployment"]["resources"]
    (urn,) = [each["urn"] for each in resources if each["urn"].endswith("Instance::kept-general-2")]
    stack.edit({"pools.general.replace": ["general-2"]})
    assert "which takes a whole run" in stack.up("--target", urn, fails=True)
    assert "--target" in stack.up("--target", urn, "--skip-preview", fails=True)
    assert server_ids(cloud, "kept-") == servers
    assert stack.ready_nodes() == NODES

    stack.up()
    assert [name for name, now in server_ids(cloud, "kept-").items() if now != servers[name]] == ["general-2"]
    assert_data_is_back(stack, cloud)


def test_a_replaced_node_whose_removal_is_refused_is_not_wiped_when_it_is_put_back(stack, cloud):
    servers = server_ids(cloud, "kept-")
    on_host("kept-general-2", "echo 42 >/root/balance")
    stack.start_pod("precious", "general-2", "sleep", "86400")
    stack.kubectl("create", "pdb", "keep", "--selector=run=precious", "--min-available=1")
    with stack.edited({"pools.general.count": 1, "pools.general.replace": None}):
        assert "have not left after 8 seconds: default/precious" in stack.up(fails=True)
        assert "general-2" in eventually(stack.status)
    stack.kubectl("delete", "pdb", "keep")

    stack.up()
    assert server_ids(cloud, "kept-") == servers
    assert on_host("kept-general-2", "cat /root/balance") == "42"
    assert stack.nodes_running("precious") == ["general-2"]
    assert stack.changes() == {}
    assert_data_is_back(stack, cloud)


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ({"name": "other"}, "the machines were built as 'kept'"),
        ({"pools.general.volumes.data.mount": "/srv/other"}, "it is mounted at /srv/data"),
        ({"pools.general.volumes": {"other": DATA}}, "this volume is detached from general-1"),
    ],
    ids=["name", "mount", "volume"],
)
def test_an_edit_that_would_leave_the_data_behind_is_refused_at_preview(stack, edits, cause):
    with stack.edited(edits):
        assert cause in stack.pulumi("preview", fails=True)


def test_a_control_plane_moves_under_a_parent_only_with_an_alias(stack):
    stack.use_program("moved")
    try:
        assert "another parent than before" in stack.pulumi("preview", fails=True)
        stack.env = {"WITH_ALIAS": "yes"}
        assert {name: how for name, how in stack.changes().items() if how != "update"} == {"site": "create"}
    finally:
        stack.env = {}
        stack.use_program(None)


def test_a_pool_that_shrinks_and_grows_gets_its_kept_volume_back(stack, cloud):
    stack.edit({"pools.general.count": 1, "pools.general.replace": None})
    stack.up()
    assert sorted(server_ids(cloud, "kept-")) == NODES[:2]
    stack.edit({"pools.general.count": 2})
    assert "is attached again" in stack.up()
    assert_data_is_back(stack, cloud)
    assert stack.changes() == {}


def test_a_volume_whose_name_is_put_back_is_attached_again(stack, cloud):
    forced = {"general-1": ["volumes"], "general-2": ["volumes"]}
    with stack.edited({"pools.general.volumes": {}, "control_plane.force": forced}):
        stack.up()
        assert on_host("kept-general-1", "ls -A /srv/data") == ""
    stack.up()
    assert_data_is_back(stack, cloud)


def test_the_kept_volumes_are_attached_again_after_a_destroy(stack, cloud):
    stack.destroy()
    stack.up()
    assert_data_is_back(stack, cloud)
