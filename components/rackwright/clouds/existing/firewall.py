"""The host firewall, for clouds that have no security groups.

It protects the cluster's ports, and leaves all others to the site's own rules. This module writes the rules
as lines of text, in the format that scripts/apply-firewall.sh describes.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from pulumi import Input, Output, Resource, ResourceOptions

from rackwright.clouds.base import Cloud, Firewall, Peer, Request, Rule
from rackwright.clouds.existing import firewall_risks
from rackwright.clouds.needs import PodNetwork
from rackwright.model.outputs import derive
from rackwright.model.traffic import Traffic
from rackwright.remote import Host, OnDeleteStep, Script, Step, staged
from rackwright.remote.meaning import QUIET, Meaning, runs
from rackwright.remote.script import source
from rackwright.remote.site import PACKAGES, RANGES
from rackwright.state.migrations import pod_firewall_lines_of_0_2
from rackwright.state.previous import REMOTE_COMMAND


def _ranges(peer: Peer) -> Sequence[Input[str]]:
    return peer.ranges if isinstance(peer, HostFirewall) else [peer]  # type: ignore[list-item]


def _line(verb: str, traffic: Traffic, ranges: Sequence[Input[str]] = ()) -> Output[str]:
    """Return one rule, as `VERB PROTOCOL PORTS CIDR...`."""
    return derive(
        list(ranges),
        lambda known: " ".join([verb, traffic.protocol, traffic.port_text or "-", *sorted(known)]),
    )


def _guard_lines(traffic: Sequence[Traffic]) -> list[Output[str]]:
    """Return the rules that close these ports to every source that no other rule allows."""
    return [_line("guard", each) for each in traffic if each.ports]


def _pod_lines(network: PodNetwork) -> list[str]:
    """Return the rules that admit packets from pods."""
    lines = [f"pods any - {network.cidr} {interface}" for interface in network.interfaces]
    if network.routed:
        lines.append(f"route any - {network.cidr}")
        lines += [
            f"allow {each.protocol} {each.port_text or '-'} {network.cidr}" for each in network.node_services
        ]
    return lines


def _text(lines: Iterable[str]) -> str:
    return "\n".join(sorted(set(lines)))


def _rule_lines(rules: Sequence[Rule]) -> list[Output[str]]:
    """Return the lines that open each ingress rule's ports to its peer, and close them to everyone else.

    Egress rules need no lines, because outgoing traffic is not restricted.
    """
    inward = [rule for rule in rules if rule.direction == "ingress"]
    allowed = [_line("allow", rule.traffic, _ranges(rule.peer)) for rule in inward if _ranges(rule.peer)]
    return [*allowed, *_guard_lines([rule.traffic for rule in inward])]


def share_script(share: str, text: Input[str], inventory: Sequence[Input[str]] = ()) -> Script:
    """Return a script that installs one set of rules under the name `share`.

    `text` has the format that apply-firewall.sh describes. `inventory` holds the CIDRs of the inventory's
    hosts, which keep their access for an hour after a rule stops allowing them.
    """
    return Script.packaged(
        PACKAGES,
        RANGES,
        "clouds/existing/scripts/grace.sh",
        "clouds/existing/scripts/firewall.sh",
        settings=text,
        SHARE=share,
        RULES=text,
        INVENTORY=inventory,
        PROGRAM=source("clouds/existing/scripts/apply-firewall.sh"),
    )


def _meaning(cloud: str, host: Host) -> Meaning:
    return runs("changes the firewall of {}", f"{cloud}-{host.name}")


class HostFirewall(Firewall):
    """A firewall that each of its machines enforces with nftables. As a peer, it represents `ranges`."""

    def __init__(self, name: str, cloud: str, ranges: Sequence[Input[str]]) -> None:
        super().__init__(name)
        self._cloud = cloud
        self.ranges = ranges
        self.lines: list[Output[str]] = []
        """The rules so far. A host gets all of them when `guard` installs its firewall."""
        self.settings = {"SSH": "allow_from"}
        """The name of the setting behind each port, such as `443/tcp`."""
        self.hosts: list[Host] = []
        """The hosts whose firewall is already declared. Each needs a step for every later set of rules."""

    def allow(
        self, share: str, rules: Sequence[Rule], parent: Resource, checks: Sequence[Script] = ()
    ) -> list[Resource]:
        lines = _rule_lines(rules)
        self.lines += lines
        self.settings |= {
            f"{rule.traffic.port_text}/{rule.traffic.protocol}": rule.setting
            for rule in rules
            if rule.setting
        }
        text = derive(lines, _text)
        script = share_script(f"share-{share}", text)
        nodes = [each for rule in rules if isinstance(rule.peer, HostFirewall) for each in rule.peer.ranges]
        for host in self.hosts:
            subject = f"{self._cloud}-{host.name}"
            firewall_risks.announce(f"{subject}:firewall:{share}", subject, text, nodes, self.settings)
        notes, options = firewall_risks.notes(text, nodes), ResourceOptions(parent=parent)
        return [
            staged.host_step(
                f"{self._cloud}-{host.name}:firewall:{share}",
                host,
                *checks,
                script,
                notes=notes,
                meaning=_meaning(self._cloud, host),
                opts=options,
            )
            for host in self.hosts
        ]

    def revoke_with(self, share: str, parent: Resource, outlived_by: Resource) -> None:
        if self.hosts:
            names = [host.name for host in self.hosts]
            script = Script.packaged("clouds/existing/scripts/revoke.sh", NODES=names, SHARE=f"share-{share}")
            options = ResourceOptions(parent=parent, deleted_with=outlived_by)
            name = f"{self._cloud}-{self.name}:firewall:{share}:removal"
            OnDeleteStep(name, self.name, self.hosts, script, meaning=QUIET, opts=options)

    def allow_ssh(self, peers: Sequence[Peer], parent: Resource, *, is_entry: bool) -> None:
        """Restrict SSH to `peers`, but only on the machine that is logged in to from outside.

        Other hosts are not restricted, because the site may have its own ways to reach them.
        """
        if is_entry:
            self.lines.append(
                _line("ssh", Traffic("tcp"), [each for peer in peers for each in _ranges(peer)])
            )


def _pod_networks(request: Request) -> list[PodNetwork]:
    if request.pod_network:
        return [request.pod_network]
    return [PodNetwork(cidr=cidr, routed=cidr in request.address_pairs) for cidr in request.inner_ranges]


def guard(
    cloud: Cloud, host: Host, request: Request, first: Sequence[Script], inventory: Sequence[Input[str]] = ()
) -> Host:
    """Declare the steps that install a node's firewall, and return the host that waits for them.

    The scripts in `first` run before anything else. `inventory` is passed on to `share_script`.
    """
    firewalls = [each for each in request.firewalls if isinstance(each, HostFirewall)]
    lines = [line for firewall in firewalls for line in firewall.lines]
    lines += _guard_lines(request.closed)
    networks = _pod_networks(request)
    pod_lines = [line for network in networks for line in _pod_lines(network)]
    # A security group cannot match interfaces, so a distribution may ask to allow the pod CIDR from anywhere.
    # Drop that rule here, because the pod rules admit the same CIDR more narrowly.
    too_wide = {f"allow any - {network.cidr}" for network in networks}
    text = derive(lines, lambda known: _text({*known, *pod_lines} - too_wide))
    rules = share_script("own", text, inventory)

    name, options = f"{cloud.name}-{host.name}:firewall", ResourceOptions(parent=request.parent)
    meaning = _meaning(cloud.name, host)
    settings = {port: setting for firewall in firewalls for port, setting in firewall.settings.items()}
    firewall_risks.announce(name, meaning.subject, text, inventory, settings)

    # An earlier release's step keeps that release's trigger, so that an upgrade does not replace it. A second
    # step then applies the current rules for pods.
    is_of_earlier_release = staged.host_step_type(name) == REMOTE_COMMAND
    if is_of_earlier_release:
        released_lines = pod_firewall_lines_of_0_2(request.inner_ranges)
        rules = replace(rules, settings=derive(lines, lambda known: _text([*known, *released_lines])))
    scripts, notes = [*first, cloud.site.script(), rules], firewall_risks.notes(text, inventory)
    host = host.after(staged.host_step(name, host, *scripts, notes=notes, meaning=meaning, opts=options))
    if is_of_earlier_release and pod_lines:
        host = host.after(
            Step(f"{name}:pods", host, replace(rules, settings=pod_lines), meaning=meaning, opts=options)
        )
    for firewall in firewalls:
        firewall.hosts.append(host)
    return host
