"""A group of a cluster's nodes, and the functions that all components with machines share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pulumi
from pulumi import Input, Output, Resource, ResourceOptions

from rackwright.clouds.base import Machine, Peer, Rule
from rackwright.clouds.shared_addresses import SharedAddresses
from rackwright.config import refuse
from rackwright.model.outputs import derive, gather
from rackwright.model.traffic import FirewallRule
from rackwright.nodes.membership import CustomStep, MemberSettings
from rackwright.remote import Host, Script, Step, staged
from rackwright.remote.meaning import Meaning, runs
from rackwright.remote.site import Site


@dataclass(frozen=True)
class Group:
    """The machines of a control plane, of an extra role or of a pool, as a distribution gets them."""

    name: str
    role: str
    """`control`, `workers`, or an extra role of the distribution, such as a bootstrap node."""
    component: Resource
    """The parent of the group's resources."""
    settings: MemberSettings
    machines: Sequence[Machine]
    hosts: Mapping[str, Host]
    """The hosts by node name, prepared and ready to join. A machine that offers no SSH has none."""
    pending: Sequence[str] = ()
    """The nodes that this run replaces, in that order. Their hosts wait for the other nodes' `joined`."""
    joined: dict[str, Resource] = field(default_factory=dict)
    """By node name, the resource after which the node is a healthy member. The distribution fills this in."""
    shared_addresses: SharedAddresses = field(default_factory=SharedAddresses)
    """The virtual IP addresses that later components give a pool's machines."""

    @property
    def due(self) -> Sequence[str]:
        """The name of `pending` in release 0.2.0."""
        return self.pending

    @property
    def in_order(self) -> list[Machine]:
        """The machines in the order in which they come into service: the pending ones last."""
        return sorted(self.machines, key=lambda machine: machine.name in self.pending)

    def reachable(self, node: str | None = None) -> list[Host]:
        """Return the hosts that a step may depend on without waiting for a later replacement.

        Without `node`, or for a node that is not pending, those are the hosts that this run does not replace.
        For a pending node, they also include itself and the pending nodes before it. The step can still log
        in to the old machines of the others, through the handover folder.
        """
        later = self.pending[self.pending.index(node) + 1 :] if node in self.pending else self.pending
        return [host for name, host in self.hosts.items() if name not in later]


def prepare(
    machine: Machine,
    site: Site,
    scripts: Sequence[Script],
    parent: Resource,
    custom: Sequence[CustomStep] = (),
    direct: Sequence[Input[str]] = (),
    notes: Mapping[str, Input[Any]] | None = None,
) -> Host:
    """Declare the steps that prepare a machine, and return its host, which then waits for them.

    The cloud's setup, the site's settings and `scripts` share one step, because the number of resources
    decides how long a preview takes. Each of the user's `custom` steps follows as a step of its own.
    `direct` holds the CIDRs that the machine reaches without the site's proxy. The step stores `notes`.
    """
    if machine.host is None:
        refuse(machine.name, "this machine offers no SSH, so no step can run on it")
    name, host, options = machine.resource_name, machine.host, ResourceOptions(parent=parent)
    parts = [*machine.setup, site.script(direct), *scripts]
    meaning = Meaning(name, again="applies the host settings on {}")
    prepared = staged.host_step(f"{name}:prepare", host, *parts, notes=notes, meaning=meaning, opts=options)
    # That step waits for all that came before, so later steps need not store each of those as a dependency.
    host = replace(host, ready=(prepared,))
    meaning = runs("runs your before_join steps on {}", name)
    for step, script in {each.name: each.to_script() for each in custom}.items():
        host = host.after(Step(f"{name}:before-join:{step}", host, script, meaning=meaning, opts=options))
    return host


def resolve_rules(
    path: str, rules: Iterable[FirewallRule], roles: Mapping[str, Sequence[Peer]]
) -> list[Rule]:
    """Expand the user's firewall rules into one `Rule` for each range of ports and each peer.

    `roles` gives the peers of each role that a rule may name. `path` is the component's path, for errors.
    """

    def peers(remote: Any) -> Sequence[Peer]:
        """Return a CIDR or an Output as it is, and look a role up."""
        if not isinstance(remote, str) or remote[0].isdigit():
            return [remote]
        if remote not in roles:
            refuse(
                f"{path}.rules",
                f"there is no {remote} here. Give a CIDR{''.join(f' or {r}' for r in roles)}",
            )
        return roles[remote]

    return [
        Rule(traffic, peer, rule.direction, "rules")
        for rule in rules
        for traffic in rule.traffic
        for remote in rule.remote
        for peer in peers(remote)
    ]


def addresses(machines: Iterable[Machine]) -> Output[dict[str, str]]:
    """Return the address of each machine, by name."""
    return gather({machine.name: machine.address for machine in machines})


def report_out_of_date(machines: Iterable[Machine], component: Resource) -> Output[dict[str, list[str]]]:
    """Warn about each machine whose settings have changed since it booted. Return those settings by node."""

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
