"""The probe with which `rackwright status` examines a Swarm node."""

import json
from dataclasses import replace

from rackwright_controller.facts import Unknown
from rackwright_controller.status.host import HostProbe
from rackwright_controller.status.model import ClusterView, Membership, Observation
from rackwright_controller.status.replies import Replies

# A request to Docker's socket would start a stopped daemon, and `status` must change nothing.
_RUNS = "systemctl is-active --quiet docker"
_DOCKER = "docker --host unix:///var/run/docker.sock"
_ROOT = f"$({_RUNS} && {_DOCKER} info --format '{{{{.DockerRootDir}}}}')"


class SwarmProbe(HostProbe):
    """Adds a node's swarm membership and Docker version and, on a manager, its view of the swarm."""

    services = ("containerd", "docker")
    certificates = (f'"{_ROOT}"/swarm/certificates/swarm-node.crt', "/etc/rackwright/docker-tls/cert.pem")

    def __init__(self, is_control: bool) -> None:
        self._is_control = is_control

    def commands(self) -> dict[str, str]:
        commands = super().commands() | {"info": f"{_RUNS}; {_DOCKER} info --format '{{{{json .}}}}'"}
        if self._is_control:
            commands["nodes"] = f"{_RUNS}; ids=$({_DOCKER} node ls --quiet); {_DOCKER} node inspect $ids"
        return commands

    def read(self, replies: Replies) -> Observation:
        seen = replace(
            super().read(replies),
            membership=replies.read("info", _membership),
            version=replies.read("info", lambda text: str(json.loads(text)["ServerVersion"])),
        )
        return replace(seen, view=replies.read("nodes", _view)) if self._is_control else seen


def _membership(text: str) -> Membership:
    words: dict[str, Membership] = {
        "active": "member",
        "pending": "member",
        "error": "member",
        "locked": "locked",
        "inactive": "none",
    }
    return words[json.loads(text)["Swarm"]["LocalNodeState"]]


def _view(text: str) -> ClusterView:
    states: dict[str, str] = {}
    for node in json.loads(text):
        labels = node["Spec"].get("Labels") or {}
        name = labels.get("rackwright.node") or node["Description"].get("Hostname")
        state, availability = node["Status"]["State"], node["Spec"]["Availability"]
        # A machine that has joined again is listed beside its old entry, so the ready entry wins.
        if state == "ready" or name not in states:
            states[name] = state if availability == "active" else f"{state},{availability}"
    return ClusterView(states, Unknown("a swarm does not know its nodes' volumes"))
