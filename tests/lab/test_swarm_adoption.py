"""A swarm that was made by hand with Debian's Docker, joins that fail, and a swarm on OpenStack."""

import pytest

from tests.lab import swarms
from tests.lab.harness import OPERATORS, await_boot, eventually, inventory, lab, on_host
from tests.lab.site_firewalls import INSTALL
from tests.lab.swarms import IMAGE, SERVE

pytestmark = pytest.mark.long

BY_HAND = f"""
docker network create -d overlay --attachable --subnet 10.12.0.0/24 --ip-range 10.12.0.128/25 site
docker node update --label-add owner=site hand
docker service create -q --name kept --mode global --endpoint-mode dnsrr --network site {IMAGE} sleep 86400
"""
PLAIN = f"""
services:
  idle:
    image: {IMAGE}
    command: sleep 999
    deploy:
      endpoint_mode: dnsrr
"""


@pytest.fixture(scope="module")
def hosts(new_host):
    found = {name: new_host(name) for name in ("old", "hand", "fresh")}
    for name in found:
        await_boot(name)
    for name in "old", "hand":
        on_host(name, f"{INSTALL} docker.io")
    manager = found["old"]["address"]
    token = on_host(
        "old", f"docker swarm init --advertise-addr {manager} >&2; docker swarm join-token -q worker"
    )
    on_host("hand", f"docker swarm join --token {token} {manager}")
    on_host("old", BY_HAND)
    return found


@pytest.fixture(scope="module")
def config(hosts, key):
    return {
        "program": "swarm",
        "name": "found",
        "existing_hosts": {
            "hosts": dict(hosts),
            "ssh": {"user": "debian", "private_key": {"file": str(key)}},
        },
        "swarm": {
            "package": "docker.io",
            "join_timeout_seconds": 10,
            "networks": {
                "site": {"subnet": "10.12.0.0/24", "ip_range": "10.12.0.128/25"},
                "split": {"subnet": "10.14.0.0/24", "dynamic_subnet": "10.15.0.0/24"},
            },
        },
        "control_plane": {"nodes": ["old"], "allow_from": OPERATORS},
        "pools": {"work": {"nodes": ["hand"], "labels": {"disk": "ssd"}}},
    }


@pytest.fixture(scope="module")
def stack(new_stack):
    return new_stack("found")


def test_a_member_that_the_firewall_would_shut_out_is_named(stack, config, hosts):
    stack.configure(
        config | {"existing_hosts": config["existing_hosts"] | {"hosts": {"old": hosts["old"]}}, "pools": {}}
    )
    assert f"the firewall would shut out: {hosts['hand']['address']}" in stack.up(fails=True)


def test_a_running_swarm_is_adopted_undisturbed(stack, config):
    def facts():
        tasks = [swarms.running(host, "kept") for host in ("old", "hand")]
        return [
            swarms.swarm_id("old"),
            *(swarms.network("old", n)["Id"] for n in ("site", "ingress")),
            *tasks,
        ]

    before = facts()
    stack.configure(config)
    stack.up()
    assert all(before)
    assert facts() == before
    labels = swarms.nodes("old")["hand"]["Spec"]["Labels"]
    assert (labels["owner"], labels["disk"]) == ("site", "ssd")
    assert stack.changes() == {}


def test_a_failed_join_is_named_and_then_retried(stack, config, hosts):
    config["pools"]["work"]["nodes"].append("fresh")
    config["workloads"] = {
        "containers": {
            name: {"host": host, "network": "split", "image": IMAGE, "command": SERVE}
            for name, host in (("alpha", "hand"), ("beta", "fresh"))
        },
        "stacks": {"plain": PLAIN},
    }
    stack.configure(config)
    on_host("fresh", f"ip route add prohibit {hosts['old']['address']}")
    assert "it has not joined in" in stack.up(fails=True)
    on_host("fresh", f"ip route del prohibit {hosts['old']['address']}; docker swarm init")
    assert "it is in another swarm" in stack.up(fails=True)
    on_host("fresh", "docker swarm leave --force")
    stack.up()
    assert swarms.roles("old") == {"old": "manager", "hand": "worker", "fresh": "worker"}
    assert swarms.fetches_ten_mb("hand", "alpha", "beta.swarm.internal")


def test_a_dead_worker_leaves_and_its_container_keeps_its_address(stack, config):
    before = stack.outputs()["containers"]["beta"]["address"]
    lab("host", "kill", "fresh")
    config["pools"]["work"] |= {"nodes": ["hand"], "labels": {}}
    config["workloads"]["containers"]["beta"]["host"] = "hand"
    del config["existing_hosts"]["hosts"]["fresh"]
    stack.configure(config)
    stack.up()
    assert swarms.roles("old") == {"old": "manager", "hand": "worker"}
    assert "disk" not in swarms.nodes("old")["hand"]["Spec"]["Labels"]
    assert f" {before}/24 " in on_host("hand", "docker exec beta ip address")


def test_destroy_leaves_an_adopted_swarm_running(stack):
    task = swarms.running("hand", "kept")
    stack.destroy()
    assert swarms.roles("old") == {"old": "manager", "hand": "worker"}
    assert on_host("hand", "docker ps -q") == task


def test_destroy_ends_an_adopted_swarm_when_told_to(stack):
    stack.edit({"swarm.end_adopted_on_destroy": True})
    stack.up()
    stack.destroy()
    for host in "old", "hand":
        assert on_host(host, "docker info -f '{{.Swarm.LocalNodeState}}'") == "inactive"


def test_on_openstack(new_stack, cloud):
    before, stack = inventory(cloud), new_stack("cloud-swarm")
    containers = {
        name: {"host": host, "image": IMAGE, "command": SERVE}
        for name, host in (("left", "control-1"), ("right", "work-1"))
    }
    stack.configure(
        {
            "program": "swarm",
            "name": "sky",
            "openstack": {"image": "debian-12"},
            "bastion": {"size": "m1.small", "allow_from": OPERATORS},
            "swarm": {"networks": {"site": {"subnet": "10.12.0.0/24", "dynamic_subnet": "10.13.0.0/24"}}},
            "control_plane": {"size": "m1.small", "count": 1, "run_workloads": True},
            "pools": {"work": {"size": "m1.small", "count": 1}},
            "workloads": {"containers": containers},
        }
    )
    stack.up()
    underlying = on_host("sky-work-1", "cat /sys/class/net/eth0/mtu")
    assert swarms.network("sky-control-1", "site")["Options"]["com.docker.network.driver.mtu"] == underlying
    assert swarms.fetches_ten_mb("sky-control-1", "left", "right.swarm.internal")
    assert stack.changes() == {}
    stack.destroy()
    eventually(lambda: inventory(cloud) == before, 30)
