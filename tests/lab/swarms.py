"""Looking at a swarm through Docker's own program."""

import json

from tests.lab.harness import eventually, on_host

IMAGE = "registry.k8s.io/busybox:1"
TEN_MB = "10000000"
SERVE = [
    "sh",
    "-c",
    f"head -c {TEN_MB} /dev/urandom >/tmp/big; echo up >/tmp/index.html; httpd -p 8080 -h /tmp; ",
]
SERVE[-1] += "trap exit TERM; sleep 86400 & wait"


def nodes(manager):
    found = json.loads(on_host(manager, "docker node inspect $(docker node ls -q)"))
    return {node["Spec"]["Labels"].get("rackwright.node", node["ID"]): node for node in found}


def roles(manager):
    """Of the nodes that are ready. Any other is listed with its state."""
    return {
        name: node["Spec"]["Role"] if node["Status"]["State"] == "ready" else node["Status"]["State"]
        for name, node in nodes(manager).items()
    }


def network(manager, name):
    return json.loads(on_host(manager, f"docker network inspect {name}"))[0]


def swarm_id(manager):
    return on_host(manager, "docker info -f '{{.Swarm.Cluster.ID}}'")


def config_text(manager, name):
    return on_host(manager, f"docker config inspect -f '{{{{printf \"%s\" .Spec.Data}}}}' {name}")


def state(host):
    return on_host(host, "docker info -f '{{.Swarm.LocalNodeState}}'")


def running(host, name):
    return on_host(host, f"docker ps -q --filter name={name}")


def fetches_ten_mb(host, container, server):
    fetch = f"timeout 10 wget -qO- http://{server}:8080/big | wc -c"
    return eventually(lambda: on_host(host, f"docker exec {container} sh -c '{fetch}'") == TEN_MB)
