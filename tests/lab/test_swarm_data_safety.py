"""No edit or fault loses the data that is planted in a small swarm on OpenStack.

Each test leaves the swarm usable. Those that change it for good come last.
"""

import pytest

from tests.lab import stores, swarms
from tests.lab.harness import OPERATORS, eventually, on_host, server_ids
from tests.lab.outages import power_off, stopped

pytestmark = pytest.mark.long

MANAGER, KEEPER = "vault-control-1", "vault-work-2"
SHRINK = {"pools.work.count": 1}
RESTORE = {"control_plane.generation": 2, "control_plane.restore": "latest"}
BALANCE = "/var/lib/docker/volumes/ledger/_data/balance"
SERVICE = (
    f"docker service create -q --endpoint-mode dnsrr --stop-grace-period 1s {{}} {swarms.IMAGE} sleep 86400"
)


@pytest.fixture(scope="module")
def store(site):
    with stores.s3("vault", {"KEY"}) as endpoint:
        yield stores.s3_backup(endpoint, "vault", "KEY", schedule="yearly")


@pytest.fixture(scope="module")
def stack(new_stack, store):
    """It has a config, a service, and a volume on work-2 that no service mounts."""
    stack = new_stack("vault")
    stack.configure(
        {
            "program": "swarm",
            "name": "vault",
            "openstack": {"image": "debian-12"},
            "control_plane": {"size": "m1.small", "count": 1, "allow_from": OPERATORS, "backup": store},
            "pools": {"work": {"size": "m1.small", "count": 2}},
        }
    )
    stack.up()
    on_host(MANAGER, "echo 42 | docker config create ledger -")
    on_host(MANAGER, SERVICE.format("--name shop --constraint node.labels.rackwright.node==work-1"))
    on_host(KEEPER, f"docker volume create ledger; echo 44 >{BALANCE}; sync")
    return stack


@pytest.fixture
def refusal(stack, cloud):
    """Returns what `up` says of some edits. It must fail, and touch no machine. The config is put back."""

    def refusal(edits):
        servers, config = server_ids(cloud, "vault-"), stack.file.read_text()
        stack.edit(edits)
        try:
            said = stack.up(fails=True)
        finally:
            stack.file.write_text(config)
        assert server_ids(cloud, "vault-") == servers
        return said

    return refusal


def test_a_worker_whose_sshd_is_stopped_keeps_its_volume(refusal):
    with stopped(KEEPER, "ssh"):
        said = refusal(SHRINK)
    assert "it is unknown what data work-2 holds, since work-2 does not answer over SSH" in said
    assert on_host(KEEPER, f"cat {BALANCE}") == "44"
    assert swarms.nodes(MANAGER)["work-2"]["Spec"]["Availability"] == "active"


def test_a_lost_pools_key_is_refused_for_the_volume_and_the_service(refusal):
    task = swarms.running("vault-work-1", "shop")
    said = refusal({"pools": None})
    assert "holds the data of these volumes: ledger" in said
    assert "without work-1, these have nowhere to go: shop" in said
    assert task
    assert swarms.running("vault-work-1", "shop") == task


def test_a_restore_of_a_missing_snapshot_over_a_living_swarm_is_refused(refusal):
    said = refusal(RESTORE | {"control_plane.restore": "0badc0de"})
    assert "the snapshot 0badc0de cannot be restored" in said
    assert "control-1 still serves the cluster that restore would overwrite" in said
    assert swarms.config_text(MANAGER, "ledger") == "42"


def test_a_worker_that_is_off_goes_only_if_the_swarm_knows_of_no_data(stack, cloud, refusal):
    mount = "--mount type=volume,source=ledger,target=/data"
    on_host(MANAGER, SERVICE.format(f"--name books {mount} --constraint node.labels.rackwright.node==work-2"))
    power_off(cloud, KEEPER)
    assert "holds the data of these volumes: ledger" in refusal(SHRINK)
    stack.edit(SHRINK | {"control_plane.force": {"work-2": "volumes"}})
    eventually(lambda: swarms.roles(MANAGER)["work-2"] == "down")
    stack.up()
    assert swarms.roles(MANAGER) == {"control-1": "manager", "work-1": "worker"}
    stack.edit({"control_plane.force": None})


def test_a_manager_whose_docker_is_stopped_is_saved_and_then_restored(stack, cloud):
    swarm, servers = swarms.swarm_id(MANAGER), server_ids(cloud, "vault-")
    on_host(MANAGER, "rackwright-backup-vault-control now; systemctl stop docker.socket docker")
    stack.edit(RESTORE)
    stack.up()
    assert server_ids(cloud, "vault-")["control-1"] != servers["control-1"]
    assert swarms.swarm_id(MANAGER) == swarm
    assert swarms.config_text(MANAGER, "ledger") == "42"
    assert "before-restore" in str(stores.snapshots(MANAGER, "vault-control"))
    eventually(lambda: swarms.roles(MANAGER) == {"control-1": "manager", "work-1": "worker"})
    assert stack.changes() == {}
