"""Today's code takes over kubeadm clusters that release 0.2.0 has made.

Each test takes the first of them as the one before left it.
"""

import shutil

import pytest

from tests.lab import stores
from tests.lab.harness import OPERATORS, RELEASED_0_2, VERSION, eventually, inventory, on_host, server_ids
from tests.lab.outages import power_off

pytestmark = [pytest.mark.scenario, pytest.mark.heavy]


def made_by_the_release(new_stack, name, workers, **control_plane):
    stack = new_stack(name)
    stack.configure(
        {
            "name": name,
            "openstack": {"image": "debian-12"},
            "bastion": {"size": "m1.small", "allow_from": OPERATORS},
            "kubeadm": {"version": VERSION},
            "control_plane": {"size": "m1.medium", "count": 1, **control_plane},
            "pools": {"general": {"size": "m1.small", "count": workers}},
        }
    )
    stack.up_as_released(RELEASED_0_2)
    # An upgrade leaves none of the old library's files.
    shutil.rmtree(stack.folder / f"released-{RELEASED_0_2}")
    return stack


@pytest.fixture(scope="module")
def backup(site):
    with stores.s3("heir", {"KEY"}) as endpoint:
        yield stores.s3_backup(endpoint, "heir", "KEY", schedule="yearly")


@pytest.fixture(scope="module")
def stack(backup, new_stack):
    stack = made_by_the_release(new_stack, "heir", 2, backup=backup)
    stack.start_pod("web", "general-2", "sleep", "86400")
    stack.kubectl("create", "configmap", "ledger", "--from-literal=balance=42")
    on_host("heir-control-1", "rackwright-backup-heir-control now")
    stack.old_snapshot = max(
        stores.snapshots("heir-control-1", "heir-control"), key=lambda each: each["time"]
    )
    return stack


def balance(stack):
    return stack.kubectl("get", "configmap", "ledger", "-o", "jsonpath={.data.balance}")


def test_status_reads_the_state_before_any_up(stack):
    rows = [line.split() for line in eventually(stack.status).splitlines()]
    assert [row[0] for row in rows if "ready" in row] == ["control-1", "general-1", "general-2"]


def test_nothing_is_replaced_or_deleted(stack, cloud):
    servers = server_ids(cloud, "heir-")
    assert {name: how for name, how in stack.changes().items() if how not in ("create", "update")} == {}
    stack.up()
    assert server_ids(cloud, "heir-") == servers
    assert stack.changes() == {}
    assert stack.nodes_running("web") == ["general-2"]
    assert balance(stack) == "42"


def test_a_node_of_the_release_is_removed_under_todays_guards(stack, cloud):
    servers = server_ids(cloud, "heir-")
    stack.start_bare_pod("lonely", "general-2", "sleep", "86400")
    stack.edit({"pools.general.count": 1})
    assert "pods have no controller" in stack.up(fails=True)
    assert server_ids(cloud, "heir-") == servers

    stack.kubectl("delete", "pod", "lonely")
    stack.up()
    del servers["general-2"]
    assert server_ids(cloud, "heir-") == servers
    assert sorted(stack.nodes()) == ["control-1", "general-1"]
    eventually(lambda: stack.nodes_running("web") == ["general-1"])


def test_a_snapshot_of_the_release_is_restored(stack, cloud):
    servers = server_ids(cloud, "heir-")
    stack.kubectl("delete", "configmap", "ledger")
    power_off(cloud, "heir-control-1")
    stack.edit({"control_plane.generation": 2, "control_plane.restore": stack.old_snapshot["id"]})
    stack.up()
    now = server_ids(cloud, "heir-")
    assert [name for name in servers if now[name] != servers[name]] == ["control-1"]
    assert eventually(lambda: balance(stack)) == "42"
    eventually(lambda: stack.ready_nodes() == ["control-1", "general-1"], 240)


def test_destroy_needs_no_up_first(stack, new_stack, cloud):
    stack.destroy()
    before = inventory(cloud)
    untouched = made_by_the_release(new_stack, "relic", 1)
    untouched.claim_volume("ledger", "general-1")
    untouched.destroy()
    assert "volume ledger" in (untouched.folder / "rackwright-remains.txt").read_text()
    eventually(lambda: inventory(cloud) == before, 30)
