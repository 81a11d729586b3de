"""Decides which machines of a group this run replaces and in what order, and writes each node's record.

Three modules share the work of a rolling replacement:

- `replace_counter` decides whether the config asks for a node to be replaced.
- `replacement` chooses the trigger that makes Pulumi replace the machine exactly once.
- This module orders the replacements, by making each machine depend on the records of other nodes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pulumi import Input, Output, Resource, RunError

from rackwright._engine.outputs import value_of
from rackwright.clouds.base import Cloud, Machine
from rackwright.config import ConfigError, refuse
from rackwright.model.node_plan import NodePlan, ReplacementOrder
from rackwright.nodes.replace_counter import ReplaceCounter
from rackwright.nodes.replacement import Replacement
from rackwright.nodes.volume_edits import refuse_unsafe_edits, volume_records
from rackwright.remote import Host, openssh
from rackwright.state import node_records
from rackwright.state.migrations import is_node_of_0_1
from rackwright.state.moves import check_group_parent, refuse_renamed_cloud
from rackwright.state.node_records import RECORD
from rackwright.state.previous import keep, previous_state


class Roll:
    """Plans the rolling replacement of one group's machines. Most runs have nothing to replace.

    A node is pending if `generation`, or its number in `replace`, is higher than in its record. Pending nodes
    wait until all other nodes of the group are in service, and are then replaced in the order of `nodes`.

    A component creates a `Roll`, passes its `plans` to the cloud, and then calls `record` for every machine.

    - `name` and `parent` are the group's name and its component.
    - `after` must be done before any machine is replaced.
    - `replaced` is the group's `replace` setting.
    - `max_unavailable` is how many machines are replaced at a time. With None, all are replaced at once.
    - `force` is the control plane's `force` setting, or None if the group is not part of a cluster.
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
        max_unavailable: int | None = 1,
        force: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        cloud.refuse_taken_names(name, nodes)
        self._cloud, self._name, self._parent = cloud, name, parent
        self._after, self._max_unavailable = after, max_unavailable
        self._nodes = {node.name: node for node in nodes}
        self._previous_records = {
            node: node_records.previous().get(f"{cloud.name}-{node}", {}) for node in self._nodes
        }
        self._asked = {
            node.name: (node.settings.generation, (replaced or {}).get(node.name, 0)) for node in nodes
        }
        self._counters = self._declare_counters()
        self._handover_writes: list[Output[None]] = []
        self.records: dict[str, Resource] = {}
        """The record of each node that `record` has been called for, by node name."""
        self.pending = [node for node in self._nodes if self._is_pending(node)]
        """The names of the pending nodes, in the order in which they are replaced."""
        for node in nodes:
            refuse_unsafe_edits(node, self._previous_records[node.name], force)

        cloud.ledger.declare(name, list(self._nodes))
        self._checks = [
            refuse_renamed_cloud(cloud.name),
            cloud.parent_checked,
            check_group_parent(cloud.name, name, parent, list(self._nodes)),
        ]
        self._checked: Output[list[Resource]] = Output.from_input(self._after_checks([]))
        self._replacements = {
            node: Replacement(cloud.ledger, node, parent, self._asked[node], is_pending=node in self.pending)
            for node in self._nodes
        }
        self.plans = [replace(node, order=self._order(node.name)) for node in nodes]
        """The plans of the nodes, each with its `ReplacementOrder` filled in."""

    def _declare_counters(self) -> dict[str, dict[str, ReplaceCounter]]:
        """Return each node's two counters: the group's `generation`, and its own number in `replace`."""
        cloud, parent, records = self._cloud.name, self._parent, self._previous_records
        generation = max((asked[0] for asked in self._asked.values()), default=1)
        shared = ReplaceCounter(f"{cloud}-{self._name}", "generation", generation, parent, records.values())
        return {
            node: {
                "generation": shared,
                "replace": ReplaceCounter(
                    f"{cloud}-{node}", "replace", replace_number, parent, [records[node]]
                ),
            }
            for node, (_, replace_number) in self._asked.items()
        }

    def _is_pending(self, node: str) -> bool:
        """Return whether the config asks to replace a node. A node without a record is never pending."""
        if previous := self._previous_records[node]:
            return any(counter.is_raised(previous) for counter in self._counters[node].values())
        # Without a record to compare with, a request to replace the node would be silently lost.
        asks_for_replacement = self._asked[node] != (1, 0)
        if asks_for_replacement and is_node_of_0_1(f"{self._cloud.name}-{node}"):
            refuse(
                self._name, "an earlier release made these nodes. First run pulumi up without replacing any"
            )
        return False

    def _order(self, node: str) -> ReplacementOrder:
        """Return a node's replacement trigger, with what its machine must wait for."""
        replacement = self._replacements[node]
        after: Input[Sequence[Resource]] = ()
        if node in self.pending:
            after = Output.from_input(self._prerequisites(node))
        elif replacement.stored:
            after = Output.from_input(self._after_checks(replacement.stored))
        elif previous_state():
            after = self._checked
        return ReplacementOrder(replacement.token, node in self.pending, after, replacement.predecessor)

    async def _after_checks(self, resources: list[Resource]) -> list[Resource]:
        """Return `resources` once the checks have passed, so that a rename builds no second machine."""
        for check in self._checks:
            await value_of(check)
        return resources

    async def _prerequisites(self, node: str) -> list[Resource]:
        """Return the resources that must be done before a pending node's machine is replaced.

        As a coroutine, it runs only after the program has declared the whole group. If a record is missing by
        then, the program has failed, and nothing may be replaced.
        """
        if self.records.keys() != self._nodes.keys():
            raise ConfigError.latest or RunError(f"{node} is not replaced, since the program has failed")
        for pending in self.pending:
            await self._replacements[pending].refuse_partial_run()
        after = await self._after_checks([*self._after, *self._replacements[node].stored])
        for each in self._handover_writes:
            await value_of(each)
        if self._max_unavailable is None:
            return after
        # Wait for every node that is not replaced, and for the pending node that is `max_unavailable` places
        # ahead. A node's record is done only once the node is in service.
        awaited = [name for name in self.records if name not in self.pending]
        position = self.pending.index(node)
        if position >= self._max_unavailable:
            awaited.append(self.pending[position - self._max_unavailable])
        return [*after, *(self.records[name] for name in awaited)]

    def wait_for(self, resources: Sequence[Resource]) -> None:
        """Replace no machine before these resources are done."""
        self._after = [*self._after, *resources]

    def wait_for_check(self, check: Output[None]) -> None:
        """Create and replace no machine before this Output has resolved without an error."""
        self._checks.append(check)

    def hand_over(self, files: Mapping[str, Input[str]]) -> None:
        """Leave files, by name, for the steps of this run. No machine is replaced before they are written."""
        self._handover_writes.append(self._cloud.login.handover.add(files))

    def _publish(self, host: Host) -> Output[None]:
        """Hand a host's address and host key over to the steps of this run.

        A pending node is first published as its old machine, so that steps can reach it until it is replaced.
        The replacement machine overwrites that entry once its details are known.
        """
        handover, old_published = self._cloud.login.handover, None
        if host.name in self.pending:
            previous = self._previous_records[host.name]
            address = host.address if self._cloud.keeps_addresses else previous["address"]
            old_host = replace(host, address=address, user=previous["user"], host_key=previous["host_key"])
            self._handover_writes.append(old_published := handover.publish(old_host))
        return handover.publish(host, old_published)

    def record(
        self,
        machine: Machine,
        host: Host | None,
        *after: Resource,
        publish: bool = False,
        **facts: Input[Any],
    ) -> Resource:
        """Declare a node's record, which is stored once `after` and the host are ready, and return it.

        The record marks the node as in service, and is what the next run compares the config with. `facts`
        are stored in it as extra keys. Set `publish` if the steps of other nodes log in to this one, as they
        do to a control node or a bastion.
        """
        node, trigger = self._nodes[machine.name], self._replacements[machine.name].trigger
        generation, replace_number = self._asked[node.name]
        record: dict[str, Any] = {
            "name": node.name,
            "cloud": self._cloud.name,
            "group": self._name,
            "id": machine.id,
            "address": machine.address,
            "is_given": machine.is_given,
            "generation": generation,
            "replace": replace_number,
            "replacements": trigger.replacements,
            "token": trigger.token,
            "volumes": volume_records(node),
            **facts,
        }
        for key, counter in self._counters[node.name].items():
            if lowered := counter.lowered(self._previous_records[node.name]):
                record.setdefault("lowered", {})[key] = lowered
        if host:
            record |= {"user": host.user, "host_key": host.host_key, "via": host.via and host.via.name}
            record["access"] = openssh.files([host])
        published = self._publish(host) if host and publish else None
        if published is not None:
            # This changes no value. It makes the record wait until the host has been published.
            record["name"] = Output.unsecret(published).apply(lambda _: node.name)
        ready = [*after, *(host.ready if host else ())]
        self.records[node.name] = keep(machine.resource_name + RECORD, record, self._parent, *ready)
        return self.records[node.name]
