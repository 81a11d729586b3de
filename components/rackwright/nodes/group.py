"""The machines of one component, and what all components do with theirs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pulumi
from pulumi import Output, Resource, ResourceOptions

from rackwright.clouds.base import Machine, Peer, Rule
from rackwright.config import refuse
from rackwright.model.outputs import derive, gather
from rackwright.model.traffic import FirewallRule
from rackwright.nodes.membership import CustomStep, MemberSettings
from rackwright.remote import Host, Script, Step
from rackwright.remote.site import Site


@dataclass(frozen=True)
class Group:
    name: str
    role: str
    component: Resource
    settings: MemberSettings
    machines: Sequence[Machine]
    hosts: Mapping[str, Host]
    """By name, prepared and ready to join. A machine that offers no SSH is missing."""
    pending: Sequence[str] = ()
    """The nodes that this run replaces, in that order. Their hosts wait for the others' `joined`."""
    joined: dict[str, Resource] = field(default_factory=dict)
    """The distribution fills this in. After it, that node is a healthy member."""

    @property
    def due(self) -> Sequence[str]:
        """The name of `pending` in release 0.2.0."""
        return self.pending

    @property
    def in_order(self) -> list[Machine]:
        return sorted(self.machines, key=lambda machine: machine.name in self.pending)

    def reachable(self, node: str | None = None) -> list[Host]:
        """The hosts that a step may wait for, if it comes before the roll or is part of `node`'s turn.

        Through the handover, it reaches the others as the machines that they were.
        """
        later = self.pending[self.pending.index(node) + 1 :] if node in self.pending else self.pending
        return [host for name, host in self.hosts.items() if name not in later]


def prepare(
    machine: Machine,
    site: Site,
    scripts: Sequence[Script],
    parent: Resource,
    custom: Sequence[CustomStep] = (),
) -> Host:
    """Our part is one step, since the number of resources decides how long a preview takes."""
    if machine.host is None:
        refuse(machine.name, "this machine offers no SSH, so no step can run on it")
    steps = {"prepare": [*machine.setup, site.script(), *scripts]}
    steps |= {f"before-join:{step.name}": [step.to_script()] for step in custom}
    host = machine.host
    for name, parts in steps.items():
        host = host.after(
            Step(f"{machine.resource_name}:{name}", host, *parts, opts=ResourceOptions(parent=parent))
        )
    return host


def resolve_rules(
    path: str, rules: Iterable[FirewallRule], roles: Mapping[str, Sequence[Peer]]
) -> list[Rule]:
    def peers(remote: Any) -> Sequence[Peer]:
        if not isinstance(remote, str) or remote[0].isdigit():
            return [remote]
        if remote not in roles:
            refuse(
                f"{path}.rules",
                f"there is no {remote} here. Give a range{''.join(f' or {r}' for r in roles)}",
            )
        return roles[remote]

    return [
        Rule(traffic, peer, rule.direction)
        for rule in rules
        for traffic in rule.traffic
        for remote in rule.remote
        for peer in peers(remote)
    ]


def addresses(machines: Iterable[Machine]) -> Output[dict[str, str]]:
    return gather({machine.name: machine.address for machine in machines})


def report_out_of_date(machines: Iterable[Machine], component: Resource) -> Output[dict[str, list[str]]]:
    """Warn of each node that its settings no longer describe, and return them with those settings."""

    def warn(machine: Machine) -> Output[list[str]]:
        def check(settings: Sequence[str]) -> list[str]:
            if settings:
                pulumi.log.warn(
                    f"{machine.name} is out of date ({', '.join(settings)}). It keeps running as it is; "
                    "new nodes get the new values. To replace it, raise generation.",
                    component,
                )
            return list(settings)

        return derive(machine.out_of_date, check)

    found = gather({machine.name: warn(machine) for machine in machines})
    return found.apply(lambda nodes: {name: settings for name, settings in nodes.items() if settings})
