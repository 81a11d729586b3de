"""Which machines of a group are replaced in this run, in what order, and the record that each leaves."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pulumi import Input, Output, Resource, RunError

from rackwright.clouds.base import Cloud, Machine
from rackwright.config import ConfigError, refuse
from rackwright.node_plan import NodePlan, Turn
from rackwright.past import keep, past
from rackwright.remote import Host, openssh

RECORD = ":node"
"""Ends the name of a node's record. `rackwright status` reads these too."""


def is_forced(name: str) -> bool:
    return name in os.environ.get("RACKWRIGHT_FORCE_REMOVE", "").replace(",", " ").split()


def _refuse_loss(node: NodePlan, volumes: Mapping[str, Mapping[str, Any]]) -> None:
    for name, had in volumes.items():
        wanted, path = node.settings.volumes.get(name), f"{node.path}.volumes.{name}"
        if wanted and wanted.size_gb < had["size_gb"]:
            refuse(
                f"{path}.size_gb",
                f"got {wanted.size_gb}, but it has {had['size_gb']:.0f} GB and cannot shrink. "
                "Put it back. For a smaller one, add a volume with another name",
            )
        if not wanted and had["deleted"] and not is_forced(node.name):
            refuse(
                path,
                f"without it, the data on this volume of {node.name} is deleted. To keep it, first run "
                "pulumi up with delete_with_node off. "
                f"To go on regardless, set RACKWRIGHT_FORCE_REMOVE={node.name}",
            )


def refuse_lost_cluster(cloud: str, control_plane: str, nodes: Sequence[str], due: Sequence[str]) -> None:
    """A cluster lives in its control nodes, so one of them must carry it through every edit."""
    had = {
        each["name"]
        for each in past().records(f"{cloud}-", RECORD)
        if (each["cloud"], each["group"]) == (cloud, control_plane)
    }
    kept = had & set(nodes)
    forcing = "To start from a backup instead, set restore"
    if had and not kept:
        refuse(
            f"{control_plane}.nodes",
            f"none of {', '.join(sorted(had))} stays, so the cluster would be lost. "
            f"Keep one until the new ones have joined. {forcing}",
        )
    if len(nodes) == 1 and due:
        refuse(
            control_plane,
            f"{due[0]} is the only control node, so replacing it would lose the cluster. "
            f"Grow to three for the time of the roll. {forcing}",
        )


class Roll:
    """A node is due when its generation, or its number in `replace`, is above the one in its record.

    Those that are due wait for all others of the group, and then go in `lanes`, or with 0 all at once.
    """

    def __init__(
        self,
        cloud: Cloud,
        name: str,
        parent: Resource,
        nodes: Sequence[NodePlan],
        *,
        after: Sequence[Resource] = (),
        replaced: Mapping[str, int] | None = None,
        lanes: int = 1,
    ) -> None:
        self._cloud, self._name, self._parent, self._after, self._lanes = cloud, name, parent, after, lanes
        self._nodes = {node.name: node for node in nodes}
        self._had = {node: past().record(f"{cloud.name}-{node}{RECORD}") or {} for node in self._nodes}
        self._asked = {
            node.name: (node.settings.generation, (replaced or {}).get(node.name, 0)) for node in nodes
        }
        self._handed: list[Output[None]] = []
        self.records: dict[str, Resource] = {}
        self.due = [node for node in self._nodes if self._is_due(node)]
        for node in nodes:
            _refuse_loss(node, self._had[node.name].get("volumes", {}))
        self._turns = {node: self._turn(node) for node in self._nodes}
        self.plans = [replace(node, turn=self._turns[node.name]) for node in nodes]

    def _is_due(self, node: str) -> bool:
        had, (generation, times), cloud = self._had[node], self._asked[node], self._cloud.name
        if had:
            return bool(generation > had["generation"] or times > had["replace"])
        is_unrecorded = past().has_step(f"{cloud}-{node}:first-contact") or past().has_step(
            f"{cloud}-{node}:claim"
        )
        if (generation, times) != (1, 0) and is_unrecorded and not past().has_step(f"{cloud}-{node}:keys"):
            refuse(
                self._name, "an earlier release made these nodes. First run pulumi up without replacing any"
            )
        return False

    def _turn(self, node: str) -> Turn:
        had = self._had[node]
        if node not in self.due:
            return Turn(had.get("token", 1))
        token = "{:.0f}:{}.{}".format(had["replacements"] + 1, *self._asked[node])
        return Turn(token, is_due=True, after=Output.from_input(self._gate(node)))

    async def _gate(self, node: str) -> list[Resource]:
        """It runs once the program has declared the whole group."""
        if self.records.keys() != self._nodes.keys():
            raise ConfigError.latest or RunError(f"{node} is not replaced, since the program has failed")
        for each in self._handed:
            await each.future()
        if not self._lanes:
            return list(self._after)
        before = self.due[: self.due.index(node)][::-1][self._lanes - 1 : self._lanes]
        return [
            *self._after,
            *(each for name, each in self.records.items() if name in before or name not in self.due),
        ]

    def wait_for(self, resources: Sequence[Resource]) -> None:
        """Replace no machine before these are done."""
        self._after = [*self._after, *resources]

    def hand_over(self, files: Mapping[str, Input[str]]) -> None:
        self._handed.append(self._cloud.login.handover.add(files))

    def _publish(self, host: Host) -> Output[None]:
        """Until it is replaced, steps reach a node that is due as the machine that it was."""
        handover, earlier = self._cloud.login.handover, None
        if host.name in self.due:
            had = self._had[host.name]
            address = host.address if self._cloud.keeps_addresses else had["address"]
            was = replace(host, address=address, user=had["user"], host_key=had["host_key"])
            self._handed.append(earlier := handover.publish(was))
        return handover.publish(host, earlier)

    def record(
        self,
        machine: Machine,
        host: Host | None,
        *after: Resource,
        publish: bool = False,
        **facts: Input[Any],
    ) -> Resource:
        """The machine is in service once `after` is done. With `publish`, others' steps rely on it."""
        node, had = self._nodes[machine.name], self._had[machine.name]
        generation, times = self._asked[node.name]
        record: dict[str, Any] = {
            "name": node.name,
            "cloud": self._cloud.name,
            "group": self._name,
            "id": machine.id,
            "address": machine.address,
            "is_given": machine.is_given,
            "generation": generation,
            "replace": times,
            "replacements": had.get("replacements", 0) + (node.name in self.due),
            "token": self._turns[node.name].token,
            "volumes": {
                name: {"size_gb": each.size_gb, "deleted": each.delete_with_node}
                for name, each in node.settings.volumes.items()
            },
            **facts,
        }
        if host:
            record |= {"user": host.user, "host_key": host.host_key, "via": host.via and host.via.name}
            record["access"] = openssh.files([host])
        published = self._publish(host) if host and publish else None
        if published is not None:
            record["name"] = Output.unsecret(published).apply(lambda _: node.name)
        ready = [*after, *(host.ready if host else ())]
        self.records[node.name] = keep(machine.resource_name + RECORD, record, self._parent, *ready)
        return self.records[node.name]
