"""A swarm on OpenStack is rolled, updated and restored. Each test takes it as the one before left it."""

import shlex

import pytest

from rackwright_lab.cloud import services
from rackwright_lab.site import pki
from tests.lab import released, stores, swarms
from tests.lab.harness import (
    OPERATORS,
    eventually,
    floating_address,
    lab,
    on_host,
    reboot_at_once,
    server_ids,
)
from tests.lab.outages import power_off
from tests.lab.updates import offer_update, updated
from tests.lab.watching import Watch, answers

pytestmark = pytest.mark.scenario

MANAGERS, WORKERS = ["control-1", "control-2", "control-3"], ["work-1", "work-2"]
SERVICE = f"""
echo 42 | docker config create ledger -
docker service create -q --name shop --mode global --endpoint-mode dnsrr --constraint node.role==worker \\
  --publish mode=host,target=8080,published=8080 {swarms.IMAGE} {shlex.join(swarms.SERVE)}
"""


@pytest.fixture(scope="module")
def store(site):
    with stores.s3("tide", {"KEY"}) as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def log_in(cloud):
    """Revokes the stack's OpenStack credential, and gives it a new one."""
    made = []

    def log_in(stack):
        for each in made[-1:]:
            cloud.identity.delete_application_credential(cloud.current_user_id, each)
        made.append(
            cloud.identity.create_application_credential(cloud.current_user_id, name=f"tide-{len(made)}")
        )
        stack.env = {
            "OS_CLOUD": "",
            "OS_CLIENT_CONFIG_FILE": "/nonexistent",
            "OS_AUTH_TYPE": "v3applicationcredential",
            "OS_AUTH_URL": services.KEYSTONE.public_url,
            "OS_APPLICATION_CREDENTIAL_ID": made[-1].id,
            "OS_APPLICATION_CREDENTIAL_SECRET": made[-1].secret,
            "OS_CACERT": pki.PRIVATE.certificate,
        }

    return log_in


@pytest.fixture(scope="module")
def stack(new_stack, store, log_in):
    stack = new_stack("tide")
    log_in(stack)
    backup = stores.s3_backup(store, "tide", "KEY", keep=2)
    work = {
        "size": "m1.small",
        "count": 2,
        "volumes": {"data": {"size_gb": 1, "mount": "/srv/data", "delete_with_node": True}},
        "rules": {"ports": 8080, "remote": OPERATORS},
    }
    stack.configure(
        {
            "program": "swarm",
            "name": "tide",
            "openstack": {"image": "debian-12"},
            "swarm": {"networks": {"site": {"subnet": "10.12.0.0/24", "dynamic_subnet": "10.13.0.0/24"}}},
            "control_plane": {"size": "m1.small", "count": 3, "allow_from": OPERATORS, "backup": backup},
            "pools": {"work": work},
            "workloads": {
                "containers": {
                    name: {"host": host, "image": swarms.IMAGE, "command": swarms.SERVE}
                    for name, host in zip(("left", "right"), WORKERS, strict=True)
                }
            },
        }
    )
    stack.up()
    released.record(stack, "swarm")
    return stack


@pytest.fixture(scope="module")
def shop(stack, cloud):
    on_host("tide-control-1", SERVICE)
    for node in WORKERS:
        on_host(f"tide-{node}", f"echo {node} >/srv/data/owner; sync")
    addresses = [floating_address(cloud, f"tide-{node}") for node in WORKERS]
    with Watch(lambda: answers(addresses, 8080)) as watch:
        yield watch


def assert_whole(stack, shop):
    roles = dict.fromkeys(MANAGERS, "manager") | dict.fromkeys(WORKERS, "worker")
    eventually(lambda: swarms.roles("tide-control-2") == roles)
    assert swarms.config_text("tide-control-3", "ledger") == "42"
    assert [on_host(f"tide-{node}", "cat /srv/data/owner") for node in WORKERS] == WORKERS
    eventually(lambda: all(swarms.running(f"tide-{node}", "shop") for node in WORKERS))
    assert swarms.fetches_ten_mb("tide-work-1", "left", "right.swarm.internal")
    stack.status()
    shop.assert_unbroken()


def test_all_nodes_roll_after_the_openstack_credential_is_rotated(stack, shop, cloud, log_in):
    earlier = server_ids(cloud, "tide-")
    log_in(stack)
    stack.edit(
        {
            f"{group}.{key}": value
            for group in ("control_plane", "pools.work")
            for key, value in (("size", "m1.medium"), ("generation", 2))
        }
    )
    assert "out of date" not in stack.up()
    assert not set(server_ids(cloud, "tide-").values()) & set(earlier.values())
    assert stack.changes() == {}
    assert_whole(stack, shop)


def test_the_first_manager_is_killed(stack, shop, cloud):
    power_off(cloud, "tide-control-1")
    eventually(lambda: swarms.nodes("tide-control-2"))
    assert stack.repair("control-1") == {"control_plane.replace.control-1": "1"}
    assert_whole(stack, shop)


def test_updates_roll_with_drain_and_reboot(stack, shop):
    for node in MANAGERS + WORKERS:
        offer_update(f"tide-{node}")
    stack.edit({"swarm.updates": "2027-01"})
    stack.up()
    assert all(updated(f"tide-{node}") for node in MANAGERS + WORKERS)
    assert "before-upgrade" in str(stores.snapshots("tide-control-2", "tide-control"))
    assert_whole(stack, shop)


def test_every_host_reboots_at_once(stack, shop):
    reboot_at_once(*(f"tide-{node}" for node in MANAGERS + WORKERS))
    shop.resume()
    assert_whole(stack, shop)


def test_a_container_starts_once_the_managers_are_back_unless_it_was_stopped(stack, shop):
    on_host("tide-work-2", "docker stop right")
    for node in MANAGERS:
        on_host(f"tide-{node}", "systemctl stop docker.socket docker")
    on_host("tide-work-1", "systemctl restart docker")
    eventually(lambda: on_host("tide-work-1", "docker inspect -f '{{.State.Error}}' left"))
    for node in MANAGERS:
        on_host(f"tide-{node}", "systemctl start --no-block docker")
    state = "docker inspect -f '{{.State.Status}}'"
    eventually(lambda: on_host("tide-work-1", f"{state} left") == "running", 180)
    assert on_host("tide-work-2", f"systemctl start rackwright-containers; {state} right") == "exited"
    eventually(lambda: on_host("tide-work-2", "docker start right"))
    shop.resume()
    assert_whole(stack, shop)


def test_all_managers_are_lost_and_restored(stack, shop, cloud):
    swarm = swarms.swarm_id("tide-control-1")
    on_host("tide-control-1", "echo late | docker config create late -")
    for node in MANAGERS:
        on_host(f"tide-{node}", "systemctl start rackwright-backup-tide-control")
    for node in MANAGERS:
        power_off(cloud, f"tide-{node}")
    assert stack.repair(*MANAGERS) == {"control_plane.generation": "3", "control_plane.restore": "latest"}
    assert swarms.swarm_id("tide-control-3") == swarm
    assert on_host("tide-control-3", "docker config inspect late")
    assert_whole(stack, shop)


def test_destroy_is_not_held_up_by_a_lost_quorum_or_a_revoked_credential(stack, cloud, log_in):
    log_in(stack)
    for node in MANAGERS[:2]:
        lab("host", "kill", f"tide-{node}")
    stack.destroy()
    assert server_ids(cloud, "tide-") == {}
