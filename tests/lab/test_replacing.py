"""Machines of a cluster on OpenStack come, go and fail. Each test takes it as the one before left it."""

import re

import pytest

from tests.lab import released, stores
from tests.lab import shop as shops
from tests.lab.harness import (
    OPERATORS,
    VERSION,
    eventually,
    floating_address,
    inventory,
    lab,
    logins,
    on_host,
    reboot_at_once,
    server_ids,
)
from tests.lab.outages import power_off
from tests.lab.watching import Watch, serving_api

pytestmark = [pytest.mark.scenario, pytest.mark.heavy]

FIRST = ["control-1", "control-2", "control-3"]
CONTROL = ["control-2", "control-3", "control-4"]
GENERAL = ["ann", "cat"]
REACHABLE = {"size": "m1.small", "cloud_options": {"floating_ip": True}}
CONFIG = {
    "name": "roll",
    "openstack": {"image": "debian-12"},
    "bastion": {"size": "m1.small", "allow_from": OPERATORS},
    "kubeadm": {"version": VERSION, "cloud_controller": True, "drain_timeout_seconds": 45},
    "control_plane": REACHABLE | {"nodes": FIRST},
    "pools": {
        "general": REACHABLE
        | {
            "nodes": GENERAL,
            "volumes": {"data": {"size_gb": 1, "mount": "/srv/data"}},
            "rules": {"ports": shops.PORT, "remote": OPERATORS},
        }
    },
}
CUT = "INPUT ! -i lo -p tcp -j REJECT --reject-with tcp-reset"


def cut_off(node, once_there_is):
    """A step after which that node loses the network in the middle of kubeadm's join."""
    wait = f"until test -e /etc/kubernetes/{once_there_is}; do sleep 0.05; done; iptables -I {CUT}"
    return {"name": "trap", "script": f"[[ $HOSTNAME != {node} ]] || systemd-run sh -c '{wait}'"}


@pytest.fixture(scope="module")
def key_ids():
    return {"FIRST"}


@pytest.fixture(scope="module")
def store(site, key_ids):
    with stores.s3("roll", key_ids) as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def before(cloud):
    return inventory(cloud)


@pytest.fixture(scope="module")
def stack(before, new_stack):
    stack = new_stack("roll")
    stack.configure(CONFIG)
    stack.up_as_released()
    released.record(stack, "kubernetes", "0.1.0")
    return stack


@pytest.fixture(scope="module")
def shop(stack, cloud):
    for node in GENERAL:
        on_host(f"roll-{node}", f"echo {node} >/srv/data/owner; sync")
    with shops.Shop(stack, [floating_address(cloud, f"roll-{node}") for node in GENERAL]) as shop:
        yield shop


def servers(cloud):
    return server_ids(cloud, "roll-")


def changed(cloud, earlier):
    now = servers(cloud)
    return sorted(name for name in now.keys() | earlier.keys() if now.get(name) != earlier.get(name))


def assert_guest_has_moved(stack, old_node):
    (node,) = eventually(lambda: stack.nodes_running("guest"))
    assert node != old_node
    stack.stop_pod("guest")


def assert_data_is_there():
    assert [on_host(f"roll-{node}", "cat /srv/data/owner") for node in GENERAL] == GENERAL


def test_upgrading_the_library_replaces_and_deletes_nothing(stack, shop):
    changes = stack.changes()
    assert {name: how for name, how in changes.items() if how not in ("create", "update")} == {}
    said = stack.up()
    assert "out of date" not in said
    assert "updating control-1" not in said
    shop.assert_whole(*FIRST, *GENERAL)


def test_a_quota_is_reached_half_way_and_a_node_is_cut_off_in_its_join(stack, shop, cloud, admin, key):
    project, earlier = cloud.current_project_id, servers(cloud)
    stack.edit(
        {
            "pools.middle": {
                "size": "m1.small",
                "nodes": ["mia"],
                "before_join": cut_off("mia", "pki/ca.crt"),
            },
            "pools.last": {"size": "m1.small", "nodes": ["lea", "max"]},
            "openstack.check_quota": False,  # as if someone had taken the room since the check
            "openstack.ssh": {"public_keys": key.with_suffix(".pub").read_text()},
        }
    )
    admin.set_compute_quotas(project, instances=len(inventory(cloud)["servers"]) + 2)
    try:
        # Of requests that come together, Nova accepts all, and then puts one too many into ERROR.
        assert re.search("Quota exceeded|unexpected state 'ERROR'", stack.up(fails=True))
    finally:
        admin.set_compute_quotas(project, instances=-1)
    assert "mia does not answer over SSH" in stack.up(fails=True)
    on_host("roll-mia", f"iptables -D {CUT}")
    stack.up()
    assert changed(cloud, earlier) == ["lea", "max", "mia"]
    shop.assert_whole(*FIRST, *GENERAL, "lea", "max", "mia")


def test_a_pool_is_dropped_along_with_a_new_bastion_and_new_keys(stack, shop, cloud, store, key):
    earlier, operator = servers(cloud), key.with_suffix(".pub").read_text().split()[1]
    old_keys = on_host("roll-ann", "cat ~debian/.ssh/authorized_keys")
    assert operator in old_keys
    credentials = inventory(cloud)["credentials"]
    stack.start_pod("guest", "mia", "sleep", "3600")
    stack.edit(
        {
            "pools.middle": None,
            "bastion.generation": 2,
            "openstack.ssh": {"generation": 2},
            "openstack.credential_generation": 2,
            "control_plane.backup": stores.s3_backup(store, "roll", "FIRST", schedule="*:0/3", keep=2),
        }
    )
    assert "removing mia" in stack.up()
    assert_guest_has_moved(stack, "mia")
    assert changed(cloud, earlier) == ["bastion", "mia"]
    for node in "bastion", "control-2", "ann":
        (allowed,) = on_host(f"roll-{node}", "cat ~debian/.ssh/authorized_keys").splitlines()
        assert allowed.split()[1] not in old_keys
    assert len(set(credentials) - set(inventory(cloud)["credentials"])) == 1
    shop.assert_whole(*FIRST, *GENERAL, "lea", "max")


def test_control_nodes_roll_one_at_a_time_past_one_that_is_given_up(stack, shop, cloud):
    earlier, addresses = servers(cloud), [floating_address(cloud, f"roll-{node}") for node in FIRST]
    worker_logins = logins("roll-ann")
    stack.start_pod("guest", "max", "sleep", "3600")
    trap = cut_off("control-1", "manifests/etcd.yaml")
    with Watch(lambda: serving_api(addresses) >= 2 or serving_api(addresses) >= 2, 1) as majority:
        stack.edit(
            {
                "control_plane.size": "m1.medium",
                "control_plane.generation": 2,
                "control_plane.before_join": trap,
            }
        )
        assert "control-1 does not answer over SSH" in stack.up(fails=True)
        assert changed(cloud, earlier) == ["control-1"]

        stack.edit({"control_plane.nodes": CONTROL, "pools.last.nodes": ["lea"]})
        stack.interrupt_up("joining control-4", presses=2)
        addresses[0] = floating_address(cloud, "roll-control-4")
        assert "removing max" in stack.up()
    majority.assert_unbroken()
    assert changed(cloud, earlier) == [*FIRST, "control-4", "max"]
    assert {cloud.get_server(f"roll-{node}").flavor.original_name for node in CONTROL} == {"m1.medium"}
    assert stack.etcd_members("control-4") == CONTROL
    assert_guest_has_moved(stack, "max")
    assert logins("roll-ann") == worker_logins
    shop.assert_whole(*CONTROL, *GENERAL, "lea")


def test_a_roll_takes_no_node_down_while_another_is(stack, shop, cloud):
    earlier = servers(cloud)
    on_host("roll-cat", "systemctl stop kubelet")
    stack.edit({"pools.general.replace": ["ann"], "pools.last": None})
    said = stack.up(fails=True)
    on_host("roll-cat", "systemctl start kubelet")
    assert "ann stays in service, since 1 of general may be unavailable, and these are: cat" in said
    assert changed(cloud, earlier) == []


def test_a_pool_rolls_with_its_volumes_although_it_is_interrupted(stack, shop, cloud):
    earlier = servers(cloud)
    stack.edit({"pools.general.size": "m1.medium", "pools.general.generation": 2})
    stack.interrupt_up("removing ann")
    stack.interrupt_up("Instance roll-cat creating replacement")
    stack.pulumi("refresh", "--yes", "--skip-preview")
    assert "out of date" not in stack.up()
    assert changed(cloud, earlier) == [*GENERAL, "lea"]
    assert_data_is_there()
    assert stack.changes() == {}
    shop.assert_whole(*CONTROL, *GENERAL)


def test_the_first_control_node_is_killed(stack, shop, cloud):
    earlier = servers(cloud)
    lab("host", "kill", "roll-control-2")
    assert "pulumi config set" not in stack.status(fails=True)
    assert stack.repair("control-2") == {"control_plane.replace.control-2": "1"}
    assert changed(cloud, earlier) == ["control-2"]
    assert stack.etcd_members("control-2") == CONTROL
    shop.assert_whole(*CONTROL, *GENERAL)


def test_the_bastion_is_killed(stack, shop, cloud):
    earlier, worker_logins = servers(cloud), logins("roll-ann")
    lab("host", "kill", "roll-bastion")
    assert stack.repair("bastion") == {"bastion.generation": "3"}
    assert changed(cloud, earlier) == ["bastion"]
    assert logins("roll-ann") == worker_logins
    shop.assert_whole(*CONTROL, *GENERAL)


def test_a_server_is_deleted_behind_pulumis_back(stack, shop, cloud, key_ids):
    earlier = servers(cloud)
    cloud.delete_server("roll-cat", wait=True)
    assert "Run pulumi refresh, and then pulumi up" in stack.status(fails=True)
    stack.pulumi("refresh", "--yes", "--skip-preview")
    key_ids ^= {"FIRST", "SECOND"}
    stack.edit(
        {"control_plane.backup.s3.access_key_id": "SECOND", "control_plane.backup.password": "hush-new"}
    )
    stack.up()
    assert changed(cloud, earlier) == ["cat"]
    assert_data_is_there()
    shop.assert_whole(*CONTROL, *GENERAL)


def test_every_host_reboots_at_once(stack, shop, cloud):
    reboot_at_once(*(f"roll-{name}" for name in servers(cloud)))
    shop.resume()
    eventually(stack.status, 300)
    assert_data_is_there()
    shop.assert_whole(*CONTROL, *GENERAL)


def test_snapshots_come_on_schedule_and_only_the_newest_stay(stack):
    stack.kubectl("create", "configmap", "late")
    earlier = {each["id"] for each in stores.snapshots("roll-control-3", "roll-control")}

    def has_turned_over():
        now = {each["id"] for each in stores.snapshots("roll-control-3", "roll-control")}
        return len(now) == 2 and now != earlier

    eventually(has_turned_over, 240)


def test_a_restore_over_a_living_cluster_is_refused(stack, shop, cloud):
    earlier, config = servers(cloud), stack.file.read_text()
    stack.edit({"control_plane.generation": 3, "control_plane.restore": "latest"})
    said = stack.up(fails=True)
    stack.file.write_text(config)
    assert "still serves the cluster that restore would overwrite" in said
    assert changed(cloud, earlier) == []


def test_all_control_nodes_are_lost_and_restored(stack, shop, cloud):
    earlier = servers(cloud)
    for node in CONTROL:
        lab("host", "kill", f"roll-{node}")
        power_off(cloud, f"roll-{node}")
    advice = stack.status(fails=True)
    assert "Start it in the cloud" in advice
    assert "pulumi config set" not in advice
    assert stack.repair(*CONTROL) == {"control_plane.generation": "3", "control_plane.restore": "latest"}
    assert changed(cloud, earlier) == CONTROL
    assert stack.etcd_members("control-3") == CONTROL
    assert stack.kubectl("get", "configmap", "late")
    stack.check_service(*GENERAL)
    shop.assert_whole(*CONTROL, *GENERAL)


def test_destroy_passes_budgets_and_a_dead_node_and_lists_what_stays(stack, cloud, before):
    lab("host", "kill", "roll-control-2")
    stack.destroy()
    remains = (stack.folder / "rackwright-remains.txt").read_text()
    assert "The persistent volume archive" in remains
    for node in GENERAL:
        volume = cloud.get_volume(f"roll-{node}-data")
        assert f"roll-{node}-data ({volume.id}) stays" in remains
        cloud.delete_volume(volume.id)
    eventually(lambda: inventory(cloud) == before, 30)
