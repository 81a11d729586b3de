"""Implements the `Firewall` interface with a Neutron security group."""

from collections.abc import Sequence

from pulumi import Alias, Resource
from pulumi_openstack import networking

from rackwright._engine.secrecy import is_secret
from rackwright.clouds.base import Firewall, Peer, Rule
from rackwright.clouds.openstack.network import NodeNetwork
from rackwright.clouds.openstack.project import Project
from rackwright.model.traffic import ANYWHERE, Traffic, tcp
from rackwright.remote import Script
from rackwright.remote.meaning import Risk, announce_risks
from rackwright.state.previous import previous_state

_RULE = "openstack:networking/secGroupRule:SecGroupRule"
_DEFAULT_EGRESS = Rule(Traffic("any"), ANYWHERE, "egress")
"""The rule that Neutron adds to every new security group by itself."""


class SecurityGroup(Firewall):
    """A Neutron security group and its rules.

    Neutron rejects a duplicate rule with status 409, so each rule is declared only once, under a resource
    name that is made from its traffic and its peer.
    """

    def __init__(self, project: Project, network: NodeNetwork, name: str, parent: Resource) -> None:
        super().__init__(name)
        self._project, self._network = project, network
        self._full_name = f"{project.name}-{name}"
        self._group = networking.SecGroup(
            f"{self._full_name}:firewall",
            **project.name_and_tags(self._full_name),
            opts=project.options(parent),
        )
        self.id = self._group.id
        self.rules: dict[str, Resource] = {}
        self._unknown_peers: list[int] = []

    def _masked_name(self, cidr: str) -> str:
        """Return a keyed digest that takes the place of a secret CIDR in a resource name."""
        return f"secret.{self._project.root_secret.derive(cidr)[:6].hex()}"

    def _peer_name(self, peer: Peer) -> str:
        """Return the peer's part of a rule's resource name. Outputs are numbered in order of first use."""
        if isinstance(peer, Firewall):
            return peer.name
        if isinstance(peer, str):
            return self._masked_name(peer) if is_secret(peer) else peer
        if peer is self._network.gateway:
            return "router"
        if id(peer) not in self._unknown_peers:
            self._unknown_peers.append(id(peer))
        return f"output.{self._unknown_peers.index(id(peer)) + 1}"

    def _rule(self, rule: Rule) -> Resource:
        """Return the resource for a rule, and declare it if it is new."""
        towards = "from" if rule.direction == "ingress" else "to"
        start = f"{self._full_name}:{rule.traffic}-{towards}-"
        name = start + self._peer_name(rule.peer)
        if (
            rule.peer is self._network.gateway
            and (same := f"{start}{self._network.known_gateway}") in self.rules
        ):
            return self.rules[same]  # The user has named the router's address too.
        if name not in self.rules:
            # Its parent is the group, so it stays the same resource whichever component asks for it.
            # It is not protected with its component, because taking access away must always be possible.
            options = self._project.options(self._group, delete_before_replace=True, protect=False)
            announce_risks(
                _RULE, name, rule.setting, lambda setting: [Risk("", settings=[setting] if setting else [])]
            )
            if isinstance(rule.peer, str):
                # The alias keeps it the same resource when its CIDR becomes a secret or stops being one.
                options.aliases = [
                    Alias(name=start + each)
                    for each in (rule.peer, self._masked_name(rule.peer))
                    if start + each != name and previous_state().has(_RULE, start + each)
                ]
            if is_secret(rule.peer):
                options.depends_on = [self._project.root_secret.stored]
            first, last = rule.traffic.ports or (None, None)
            self.rules[name] = networking.SecGroupRule(
                name,
                security_group_id=self.id,
                direction=rule.direction,
                ethertype="IPv4",
                protocol=None if rule.traffic.protocol == "any" else rule.traffic.protocol,
                port_range_min=first,
                port_range_max=last,
                remote_group_id=rule.peer.id if isinstance(rule.peer, SecurityGroup) else None,
                remote_ip_prefix=None if isinstance(rule.peer, Firewall) else rule.peer,
                opts=options,
            )
        return self.rules[name]

    def allow(
        self, share: str, rules: Sequence[Rule], parent: Resource, checks: Sequence[Script] = ()
    ) -> list[Resource]:
        return [self._rule(rule) for rule in rules if rule != _DEFAULT_EGRESS]

    def allow_ssh(self, peers: Sequence[Peer], parent: Resource, *, is_entry: bool) -> None:
        self.allow("ssh", [Rule(tcp(22), peer, setting="allow_from") for peer in peers], parent)
