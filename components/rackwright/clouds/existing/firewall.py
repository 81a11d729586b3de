"""A firewall on the hosts themselves. It guards the cluster's ports, and leaves the rest to the site."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from pulumi import Input, Output, Resource, ResourceOptions

from rackwright.clouds.base import Cloud, Firewall, Peer, Request, Rule
from rackwright.clouds.needs import PodNetwork
from rackwright.model.outputs import derive
from rackwright.model.traffic import Traffic
from rackwright.remote import Host, Script, Step
from rackwright.remote.script import source
from rackwright.remote.site import PACKAGES, RANGES


def _ranges(peer: Peer) -> Sequence[Input[str]]:
    return peer.ranges if isinstance(peer, HostFirewall) else [peer]  # type: ignore[list-item]


def _line(verb: str, traffic: Traffic, ranges: Sequence[Input[str]] = ()) -> Output[str]:
    return derive(
        list(ranges),
        lambda known: " ".join([verb, traffic.protocol, traffic.port_text or "-", *sorted(known)]),
    )


def _guard_lines(traffic: Sequence[Traffic]) -> list[Output[str]]:
    return [_line("guard", each) for each in traffic if each.ports]


def _pod_lines(network: PodNetwork) -> list[str]:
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
    """Nothing limits what leaves a host, so egress rules hold already."""
    inward = [rule for rule in rules if rule.direction == "ingress"]
    allowed = [_line("allow", rule.traffic, _ranges(rule.peer)) for rule in inward if _ranges(rule.peer)]
    return [*allowed, *_guard_lines([rule.traffic for rule in inward])]


def share_script(share: str, text: Input[str], inventory: Sequence[Input[str]] = ()) -> Script:
    """A script that installs one set of rules, in the format that apply-firewall.sh describes.

    `inventory` holds the hosts' CIDRs.
    """
    return Script.packaged(
        PACKAGES,
        RANGES,
        "clouds/existing/scripts/firewall.sh",
        settings=text,
        SHARE=share,
        RULES=text,
        INVENTORY=inventory,
        PROGRAM=source("clouds/existing/scripts/apply-firewall.sh"),
    )


class HostFirewall(Firewall):
    def __init__(self, name: str, cloud: str, ranges: Sequence[Input[str]]) -> None:
        super().__init__(name)
        self._cloud = cloud
        self.ranges = ranges
        self.lines: list[Output[str]] = []
        self.hosts: list[Host] = []
        """Those that have their rules already, and need a step for each further share."""

    def allow(
        self, share: str, rules: Sequence[Rule], parent: Resource, checks: Sequence[Script] = ()
    ) -> list[Resource]:
        lines = _rule_lines(rules)
        self.lines += lines
        script = share_script(f"share-{share}", derive(lines, _text))
        options = ResourceOptions(parent=parent)
        return [
            Step(f"{self._cloud}-{host.name}:firewall:{share}", host, *checks, script, opts=options)
            for host in self.hosts
        ]

    def allow_ssh(self, peers: Sequence[Peer], parent: Resource, *, is_entry: bool) -> None:
        """Only the entry's SSH is limited: the site may have ways of its own to its other hosts."""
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
    """Give a node its firewall."""
    firewalls = [each for each in request.firewalls if isinstance(each, HostFirewall)]
    lines = [line for firewall in firewalls for line in firewall.lines]
    lines += _guard_lines(request.closed)
    networks = _pod_networks(request)
    pod_lines = [line for network in networks for line in _pod_lines(network)]
    # A security group knows no interfaces, so a distribution may ask to admit its pods from anywhere.
    too_wide = {f"allow any - {network.cidr}" for network in networks}
    rules = share_script(
        "own", derive(lines, lambda known: _text({*known, *pod_lines} - too_wide)), inventory
    )

    # Release 0.2.0 had these lines for the pods. They stay in the first step's trigger, so that an upgrade
    # does not replace that step. The second step brings the same rules to hosts that already run.
    released_lines = [f"trust any - {cidr}" for cidr in request.inner_ranges]
    trigger = derive(lines, lambda known: _text([*known, *released_lines]))
    name, options = f"{cloud.name}-{host.name}:firewall", ResourceOptions(parent=request.parent)
    host = host.after(
        Step(name, host, *first, cloud.site.script(), replace(rules, settings=trigger), opts=options)
    )
    if pod_lines:
        host = host.after(Step(f"{name}:pods", host, replace(rules, settings=pod_lines), opts=options))
    for firewall in firewalls:
        firewall.hosts.append(host)
    return host
