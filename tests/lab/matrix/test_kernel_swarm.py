"""A swarm of two machines with kernels of their own, which have IPVS and IPsec."""

import re

import pytest
import yaml

from rackwright_lab.requirements import Requirements
from tests.lab import swarms
from tests.lab.harness import OPERATORS, eventually
from tests.lab.matrix import guests
from tests.lab.watching import answers

ARTIFACTS = [guests.IMAGE]
REQUIREMENTS = Requirements().plus(["debian-13"], [])
COMPOSE = {
    "services": {
        "page": {
            "image": swarms.IMAGE,
            "command": swarms.SERVE,
            "networks": ["sealed"],
            "ports": ["8080:8080"],
            "deploy": {"placement": {"constraints": ["node.role == worker"]}},
        }
    },
    "networks": {"sealed": {"external": True}},
}


@pytest.fixture(scope="module")
def machines(site, key, tmp_path_factory):
    with (
        guests.booted(tmp_path_factory.mktemp("guest"), "boss", 221, key) as boss,
        guests.booted(tmp_path_factory.mktemp("guest"), "hand", 222, key) as hand,
    ):
        for guest in boss, hand:
            guests.await_boot(guest)
        yield {"boss": boss, "hand": hand}


@pytest.fixture(scope="module")
def boss(machines, new_stack, key):
    hosts = {name: guest.entry for name, guest in machines.items()}
    published = {"rules": {"ports": 8080, "remote": OPERATORS}}
    stack = new_stack("mesh")
    stack.configure(
        {
            "program": "swarm",
            "name": "mesh",
            "existing_hosts": {"hosts": hosts, "ssh": {"user": "debian", "private_key": {"file": str(key)}}},
            "swarm": {"networks": {"sealed": {"subnet": "10.13.0.0/24", "encrypted": True}}},
            "control_plane": published | {"nodes": ["boss"], "allow_from": OPERATORS, "run_workloads": True},
            "pools": {"work": published | {"nodes": ["hand"]}},
            "workloads": {"stacks": {"web": yaml.safe_dump(COMPOSE)}},
        }
    )
    stack.up()
    return machines["boss"]


def test_the_routing_mesh(boss):
    """A real kernel: on Docker 28, the routing mesh answers on a node that runs no task."""
    assert boss.run("docker version --format '{{.Server.Version}}'").startswith("28.")
    eventually(lambda: answers([boss.address], 8080), 300)
    assert boss.run("docker ps --quiet") == ""


def test_an_encrypted_overlay(boss):
    """A real kernel: 10 MB reach another node through a virtual IP, encrypted with IPsec."""
    download = "timeout 60 wget -qO- http://web_page:8080/big"
    fetch = f"docker run --rm --init --network sealed {swarms.IMAGE} {download} | wc -c"
    boss.run(f"docker run --detach --init --network sealed {swarms.IMAGE} sleep 3600")
    eventually(lambda: boss.run(fetch) == swarms.TEN_MB, 300)
    carried = re.findall(r"(\d+)\(bytes\), \d+\(packets\)", boss.run("ip -s xfrm state"))
    assert sum(map(int, carried)) > int(swarms.TEN_MB)
