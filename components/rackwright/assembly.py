"""Where a distribution's needs meet a cloud: firewalls, the endpoint, and groups of machines."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pulumi
from pulumi import Input, Output, Resource

from rackwright.backup import Backups
from rackwright.bastion import Bastion, way_in
from rackwright.clouds.base import Cloud, Firewall, Peer, Request, Rule, Seat
from rackwright.config import ConfigError, Problem, parse, refuse
from rackwright.config.types import overlap
from rackwright.distribution import Cluster, Distribution, Formation
from rackwright.endpoints.base import Commission, Endpoint, EndpointSettings
from rackwright.endpoints.delegated import CloudBalancer, External, NoEndpoint
from rackwright.endpoints.haproxy import BastionBalancer
from rackwright.endpoints.keepalived import FloatingAddress
from rackwright.entry import JumpHost
from rackwright.forcing import declare_force
from rackwright.group import Group, prepare, resolve_rules
from rackwright.membership import MemberSettings
from rackwright.moves import refuse_second_cluster
from rackwright.needs import NODE_NETWORK
from rackwright.node_plan import NodePlan, plan_nodes
from rackwright.preflight import Preflights
from rackwright.remote import Host
from rackwright.roll import Roll, refuse_lost_cluster
from rackwright.traffic import BASTION, CONTROL, WORKERS

if TYPE_CHECKING:
    from rackwright.control_plane import ControlPlaneSettings


class Assembly:
    cluster: Cluster
    formation: Formation

    def __init__(
        self,
        name: str,
        component: Resource,
        cloud: Cloud,
        distribution: Distribution,
        bastion: Bastion | JumpHost | None,
        settings: "ControlPlaneSettings",
    ) -> None:
        self._name, self._component, self._cloud = name, component, cloud
        self._distribution, self._bastion, self._settings = distribution, bastion, settings
        self._needs = distribution.needs_of(cloud.name, f"{cloud.name}-{name}")
        self.domain = self._needs.domain
        self.endpoint_settings = settings.endpoint
        if (
            "kind" not in settings.endpoint.model_fields_set
            and self._needs.endpoint != settings.endpoint.kind
        ):
            chosen = settings.endpoint.chosen() | {"kind": self._needs.endpoint}
            self.endpoint_settings = parse(EndpointSettings, chosen, f"{name}.endpoint")
        self._allow_from = settings.allow_from or (bastion.allow_from if isinstance(bastion, Bastion) else ())
        if problems := self._mismatches():
            raise ConfigError(problems)
        for nodes in cloud.node_ranges():
            Output.from_input(nodes).apply(self._refuse_overlap)

        self.hosts: list[Host] = []
        self._rolls: dict[str, Roll] = {}
        self._backups: Backups | None = None
        self._entry = way_in(bastion, cloud, self._allow_from)
        self._groups: list[Group] = []
        self._followers: list[Callable[[Group], None]] = []
        plain: dict[str, object] = {"nodes": None, "replace": {}, "volumes": {}}
        self._own = {CONTROL: (name, settings)} | {
            role: (f"{name}-{role}", settings.model_copy(update={"count": count, **plain}))
            for role, count in self._needs.extra_roles.items()
        }
        self._firewalls = {
            role: cloud.firewall(group, component, [node.name for node in plan_nodes(group, own)])
            for role, (group, own) in self._own.items()
        } | {WORKERS: cloud.firewall(f"{name}-workers", component, None)}
        self._listeners = list(self._needs.listeners)
        if settings.endpoint.port and self._listeners:
            self._listeners[0] = replace(self._listeners[0], port=settings.endpoint.port)
        self.has_endpoint = bool(self._listeners)
        self.api_name = next((each for first in self._listeners[:1] for each in first.dns_names), "api")
        self.endpoint = self._open_endpoint()
        for role, firewall in self._firewalls.items():
            firewall.allow_ssh(self._entry.peers, component, is_entry=False)
            own_rules = self._users_rules(name, settings) if role == CONTROL else []
            firewall.allow(
                name, [*self._needed_rules(role), *self.endpoint.rules(role), *own_rules], component
            )

    def _mismatches(self) -> list[Problem]:
        cloud, needs, bastion = self._cloud, self._needs, self._bastion
        distribution = type(self._distribution).__name__
        checks = [
            (
                not set(needs.boots) & set(cloud.boots),
                "distribution",
                f"{distribution} boots machines with {needs.boots[0].__name__}, which {cloud.kind} cannot do",
            ),
            (
                needs.bastion and not isinstance(bastion, Bastion),
                "bastion",
                f"the machines of {distribution} boot from a Bastion. Add one",
            ),
            (
                needs.cloud_api not in (None, cloud.api),
                "distribution",
                f"these {distribution} settings need an {needs.cloud_api} cloud, not {cloud.kind}",
            ),
            (
                not self._allow_from,
                "allow_from",
                "without a Bastion to take them from, name the ranges that may reach the cluster",
            ),
            (
                isinstance(bastion, Bastion) and bastion.cloud is not cloud,
                "bastion",
                "it is on another cloud. Pass it as a JumpHost",
            ),
            (
                self.endpoint_settings.kind == "bastion" and not isinstance(bastion, Bastion),
                "endpoint",
                "HAProxy needs a Bastion to run on. Add one, or use another kind",
            ),
        ]
        return [Problem(f"{self._name}.{path}", message) for wrong, path, message in checks if wrong]

    def _refuse_overlap(self, nodes: str) -> None:
        for inner in *self._needs.inner_ranges, *self._needs.enclosed_ranges:
            if overlap(inner, nodes):
                refuse(
                    f"{self._name}.distribution",
                    f"its range {inner} overlaps the nodes' {nodes}. Move one of them",
                )

    def _open_endpoint(self) -> Endpoint:
        commission = Commission(
            name=self._name,
            parent=self._component,
            cloud=self._cloud,
            settings=self.endpoint_settings,
            listeners=self._listeners,
            allow_from=self._allow_from,
            firewalls=self._firewalls,
        )
        if not self.has_endpoint:
            for unused in self._settings.chosen("endpoint", "dns_name"):
                pulumi.log.warn(
                    f"{self._name}.{unused} is not used: the cluster serves no API.", self._component
                )
            return NoEndpoint(commission)
        kind = self.endpoint_settings.kind
        if kind == "bastion":
            assert isinstance(self._bastion, Bastion)
            return BastionBalancer(commission, self._bastion)
        kinds: dict[str, type[Endpoint]] = {
            "floating-ip": FloatingAddress,
            "octavia": CloudBalancer,
            "external": External,
        }
        return kinds[kind](commission)

    def _needed_rules(self, role: str) -> list[Rule]:
        def peers(source: str) -> Sequence[Peer]:
            return (
                self._cloud.node_ranges() if source == NODE_NETWORK else [self._firewalls.get(source, source)]
            )

        return [
            Rule(flow.traffic, peer)
            for flow in self._needs.flows
            if role in flow.targets
            for source in flow.sources
            for peer in peers(source)
        ]

    def _users_rules(self, path: str, settings: MemberSettings) -> list[Rule]:
        roles: dict[str, Sequence[Peer]] = {role: [self._firewalls[role]] for role in (CONTROL, WORKERS)}
        return resolve_rules(
            path, settings.rules, roles | ({BASTION: self._entry.peers} if self._bastion else {})
        )

    @property
    def _is_restoring(self) -> bool:
        return bool(self._backups and self._backups.restore)

    def _roll(
        self, name: str, role: str, parent: Resource, settings: MemberSettings, nodes: Sequence[NodePlan]
    ) -> Roll:
        """Pools wait for the control plane. A restore replaces control nodes that have no quorum to keep."""
        control = self._rolls[self._name].records.values() if role == WORKERS else ()
        at_once = role == CONTROL and self._is_restoring
        self._rolls[name] = roll = Roll(
            self._cloud,
            name,
            parent,
            nodes,
            after=[*self._entry.ready, *control],
            replaced=settings.replace,
            lanes=0 if at_once else settings.max_unavailable,
            force=self._settings.force,
        )
        names = [node.name for node in nodes]
        if role == CONTROL and roll.due and not self._cloud.keeps_addresses:
            refuse(
                name,
                f"on {self._cloud.kind} a successor gets another address, which a roll cannot follow. "
                "Swap one name in nodes at a time instead",
            )
        if role == CONTROL:
            roll.wait_for_check(refuse_second_cluster(self._cloud.name, name))
        if role == CONTROL and not at_once:
            refuse_lost_cluster(self._cloud.name, name, names, roll.due)
        facts = {
            "nodes": " ".join(names),
            "limit": str(settings.max_unavailable),
            "restoring": "yes" * at_once,
        }
        roll.hand_over({f"{name}.{kind}": text for kind, text in facts.items()})
        return roll

    def _reserve(
        self, name: str, role: str, parent: Resource, settings: MemberSettings, *own: Firewall
    ) -> list[Seat]:
        for unknown in settings.chosen("taints", "availability").keys() - {self._needs.scheduling}:
            distribution = type(self._distribution).__name__
            refuse(f"{name}.{unknown}", f"{distribution} has no {unknown}. Use {self._needs.scheduling}")
        nodes = plan_nodes(name, settings)
        for unknown in settings.unknown_nodes(node.name for node in nodes):
            known = ", ".join(node.name for node in nodes)
            refuse(f"{name}.availability.{unknown}", f"{name} has no such node. Use one of: {known}")
        roll = self._roll(name, role, parent, settings, nodes)
        pairs: list[Input[str]] = [*self._needs.address_pairs, *self.endpoint.address_pairs(role)]
        return self._cloud.reserve(
            Request(
                name=name,
                parent=parent,
                nodes=roll.plans,
                firewalls=[self._firewalls[role], *own],
                via=self._entry.jump,
                anti_affinity=settings.anti_affinity,
                address_pairs=pairs,
                inner_ranges=self._needs.inner_ranges,
                pod_network=self._needs.pod_network,
                closed=self._needs.closed,
                survey=self._distribution.survey(role, self._cloud.node_ranges()),
                metadata=self._needs.metadata.get(role, {}),
            )
        )

    def _boot(
        self, name: str, role: str, parent: Resource, settings: MemberSettings, seats: list[Seat]
    ) -> Group:
        self._check_before_roll(name, role, parent)
        machines = [seat.boot(self.formation.boot_data(role, seat.name, seat.address)) for seat in seats]
        scripts = self.formation.preparation(role)
        hosts = {}
        for machine in machines:
            if machine.host or settings.before_join:
                own = [*scripts, *self.formation.node_preparation(role, machine)]
                hosts[machine.name] = prepare(machine, self._cloud.site, own, parent, settings.before_join)
        if role == CONTROL and self._backups:
            hosts = {
                each.name: self._backups.install(hosts[each.name], self.formation.backup_scripts)
                for each in machines
            }
        self.hosts += hosts.values()
        self._entry.behind.extend(hosts.values())
        due = [] if role == CONTROL and self._is_restoring else self._rolls[name].due
        return Group(name, role, parent, settings, machines, hosts, due)

    def follow(self, follower: Callable[[Group], None]) -> None:
        """Call it for the control nodes and for each pool, also those that are declared later."""
        self._followers.append(follower)
        for group in self._groups:
            follower(group)

    def addresses_of(self, group: Group) -> list[tuple[str, Input[str]]]:
        """With each node's name for a zone."""
        suffix = f".{self.domain}." if self.domain else ""
        return [(machine.name + suffix, machine.address) for machine in group.machines]

    def record(self, group: Group) -> list[Resource]:
        """Once the distribution has enlisted it."""
        if group.role in (CONTROL, WORKERS):
            self._groups.append(group)
            for follower in self._followers:
                follower(group)
        records = [
            self._rolls[group.name].record(
                machine,
                group.hosts.get(machine.name),
                *(
                    each[machine.name]
                    for each in (group.joined, self.endpoint.on_node)
                    if machine.name in each
                ),
                publish=group.role == CONTROL,
                role=group.role,
                cluster=self.cluster.name,
                probe=list(self.formation.probe_scripts),
                probe_kind=self.formation.probe_kind,
                lasting_paths=list(machine.lasting_paths),
            )
            for machine in group.machines
        ]
        if group.role == CONTROL:
            self._preflights.before_drops(
                records,
                lambda: {node: each for roll in self._rolls.values() for node, each in roll.records.items()},
            )
        return records

    def _check_before_roll(self, name: str, role: str, parent: Resource) -> None:
        """Have the guards asked before any machine of the group is replaced."""
        roll, is_control = self._rolls[name], role == CONTROL
        if is_control and self._backups:
            roll.wait_for(self._preflights.before_restore(self._backups))
        replaced = [] if is_control and self._is_restoring else roll.due
        control = [] if is_control else list(self._rolls[self._name].records.values())
        roll.wait_for(self._preflights.before_roll(name, parent, replaced, control))

    def boot_control_plane(
        self, names: Sequence[str] = (), backups: Backups | None = None
    ) -> dict[str, Group]:
        self._backups = backups
        seats = {
            role: self._reserve(name, role, self._component, own) for role, (name, own) in self._own.items()
        }
        self.cluster = Cluster(
            name=f"{self._cloud.name}-{self._name}",
            component=self._component,
            path=self._name,
            site=self._cloud.site,
            endpoint=self.endpoint.frontage,
            listeners=self._listeners,
            addresses={seat.name: seat.address for each in seats.values() for seat in each},
            cloud_api=self._cloud.api_access(self._name, self._component) if self._needs.cloud_api else {},
            run_workloads=self._settings.run_workloads,
            names=names,
            handover=self._cloud.login.handover.key,
            backups=backups,
            cloud_login=self._cloud.api_login,
            boot=next(each for each in self._needs.boots if each in self._cloud.boots),
            bastion=self._bastion if isinstance(self._bastion, Bastion) else None,
            firewalls=list(self._firewalls.values()),
            withdraw=self.endpoint.withdraw,
        )
        self.formation = self._distribution.plan(self.cluster)
        self._preflights = Preflights(self._cloud, self.cluster, self.formation, self._entry.jump)
        declare_force(self._cloud, self._name, self._component, self._settings.force)
        if backups and not self.formation.backup_scripts:
            refuse(
                f"{self._name}.backup", f"{type(self._distribution).__name__} has no backups. Leave it out"
            )
        return {
            role: self._boot(name, role, self._component, own, seats[role])
            for role, (name, own) in self._own.items()
        }

    def boot_pool(self, name: str, component: Resource, settings: MemberSettings) -> Group:
        own = []
        if rules := self._users_rules(name, settings):
            own.append(self._cloud.firewall(f"{name}-pool", component, None))
            own[0].allow(name, rules, component)
        return self._boot(
            name, WORKERS, component, settings, self._reserve(name, WORKERS, component, settings, *own)
        )
