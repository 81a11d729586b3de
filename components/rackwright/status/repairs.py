"""What is wrong with each node, and the edit that repairs it."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rackwright.config.model import spelling
from rackwright.status.live import Live
from rackwright.traffic import BASTION, CONTROL

Node = Mapping[str, Any]

_SECTIONS = {BASTION: "bastion", CONTROL: "control_plane", "salt-master": "salt_master", "minion": "minions"}
_SINGLE = (BASTION, "salt-master")


@dataclass(frozen=True)
class Finding:
    state: str
    is_healthy: bool = False
    is_lost: bool = False
    """Only another machine, or a new start on this one, helps."""


def examine(node: Node, live: Live, way_in: Live | None, views: Mapping[str, str] | None) -> Finding:
    """`views` has each node as its cluster sees it, and is None if that does not answer."""
    if live.login == "other key" or (
        live.login == "works" and node["is_given"] and live.one("claim") != node["id"]
    ):
        return Finding("reinstalled", is_lost=True)
    if way_in and way_in.login != "works":
        return Finding(f"behind {node['via']}")
    if live.login == "refused":
        return Finding("refuses the login")
    if live.login == "silent":
        is_working = (views or {}).get(node["name"], "").startswith("ready")
        return Finding("no answer" if is_working else "dead", is_lost=True)
    if not node.get("probe"):
        return Finding("up", is_healthy=True)
    if "version" not in live.facts:
        return Finding("not a member", is_lost=True)
    if views is None:
        return Finding("up, no quorum")
    state = views.get(node["name"], "not a member")
    return Finding(state, is_healthy=state.startswith("ready"), is_lost=not state.startswith("ready"))


class Repairs:
    """In a stack of ours an edit is a command. In a program of the user's it is an argument."""

    def __init__(self, sections: set[str], stack: str | None) -> None:
        self._sections = {spelling(key): key for key in sections}
        self._stack = [f"--stack={stack}"] if stack else []

    def _edit(self, section: str, inside: str, component: str, key: str, value: object) -> str:
        if typed := self._sections.get(spelling(section)):
            path = ".".join(filter(None, (typed, inside, key)))
            return shlex.join(
                ["pulumi", "config", "set", *self._stack, "--plaintext", "--path", path, str(value)]
            )
        return f"Give {component} {key} = {value!r}"

    def _of_group(self, node: Node, key: str, value: object) -> str:
        section = _SECTIONS.get(node["role"], "pools")
        return self._edit(
            section, node["group"] if section in ("pools", "minions") else "", node["group"], key, value
        )

    def _new_key(self, node: Node, live: Live) -> list[str]:
        section = "libvirt" if "libvirt" in self._sections else "existing_hosts"
        edit = self._edit(section, "", node["cloud"], f"hosts.{node['name']}.host_key", live.host_key)
        return [f"Check on its console that this is the key of {node['name']}:", edit]

    def of_node(self, node: Node, live: Live) -> list[str]:
        name = node["name"]
        if node["is_given"] and live.login == "silent":
            return [f"Start {name}, or take it out of the nodes of {node['group']}, or swap it for another."]
        if node["is_given"] and live.host_key:
            return self._new_key(node, live)
        if node["role"] in _SINGLE:
            return [self._of_group(node, "generation", int(node["generation"]) + 1)]
        return [self._of_group(node, f"replace.{name}", int(node["replace"]) + 1)]

    def of_lost_quorum(self, control: Sequence[tuple[Node, Live]]) -> list[str]:
        first = control[0][0]
        generation = max(int(node["generation"]) for node, _ in control) + 1
        return [
            f"{first['group']} has lost its quorum. Start its nodes, or else restore its backup:",
            *(
                line
                for node, live in control
                if node["is_given"] and live.host_key
                for line in self._new_key(node, live)
            ),
            self._of_group(first, "generation", generation),
            self._of_group(first, "restore", "latest"),
        ]
