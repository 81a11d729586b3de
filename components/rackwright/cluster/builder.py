"""The order in which a cluster is built. `ClusterBuilder` lists it for the control plane and for a pool."""

from collections.abc import Callable, Mapping

from pulumi import Resource

from rackwright._engine.stack_traces import without_stack_traces
from rackwright.clouds.needs import MEMBERS
from rackwright.clouds.offers import Offers
from rackwright.cluster import adoption
from rackwright.cluster.dns_names import ClusterDns
from rackwright.cluster.forcing import declare_force
from rackwright.cluster.group_builder import GroupBuilder
from rackwright.cluster.network import ClusterNetwork
from rackwright.cluster.preflight import Preflights
from rackwright.cluster.spec import ClusterSpec
from rackwright.config import refuse, report
from rackwright.distributions.base import BootstrapResult, Cluster
from rackwright.model.traffic import CONTROL, WORKERS
from rackwright.nodes.group import Group
from rackwright.nodes.membership import MemberSettings
from rackwright.remote import Host
from rackwright.services.backup import Backups
from rackwright.services.dns.zone import Zone
from rackwright.state.history import keep_fixed


class ClusterBuilder:
    """Builds a cluster's control plane when it is created, and a worker pool with each `add_pool`."""

    @without_stack_traces()
    def __init__(self, spec: ClusterSpec, zone: Zone | None) -> None:
        self._spec, self.cloud = spec, spec.cloud
        self._builders: dict[str, GroupBuilder] = {}
        self._pools: list[Group] = []
        self._web_servers: dict[str, str] = {}
        self._followers: list[Callable[[Group], None]] = []

        self._adoption = adoption.decide(spec)
        self.network = ClusterNetwork(spec)
        self.dns = ClusterDns(spec, self.network, zone)
        self._backups = self._plan_backups()
        builders = self._reserve_control_plane()
        self._check_capacity()
        self.cluster = self._describe_cluster(builders)
        self.provisioner = spec.distribution.plan(self.cluster)
        self._preflights = self._declare_guards()
        self.groups = {role: each.boot(self.provisioner, self._preflights) for role, each in builders.items()}
        self.result = self._bootstrap()
        records = self._record_control_plane(builders)
        self._start_backups(records)
        self._fix_settings()

    @without_stack_traces()
    def add_pool(self, name: str, component: Resource, settings: MemberSettings, zone: Zone | None) -> Group:
        """Boot a pool's machines, and join them to the cluster."""
        builder = self._reserve_pool(name, component, settings)
        self._check_capacity()
        pool = builder.boot(self.provisioner, self._preflights)
        self.network.endpoint.serve(pool)
        self.provisioner.add_pool(pool)
        self._pools.append(pool)
        for follower in self._followers:
            follower(pool)
        builder.record(pool, self.provisioner)
        self.dns.add_pool(pool, zone)
        return pool

    def follow(self, follower: Callable[[Group], None]) -> None:
        """Call a function for the control nodes and for each pool, also for pools that are declared later."""
        self._followers.append(follower)
        for group in self.groups[CONTROL], *self._pools:
            follower(group)

    def claim_web_ports(self, pool: Group, name: str) -> None:
        """Reserve a pool's ports 80 and 443 for the component `name`, whose resources share that name."""
        if not any(each is pool for each in self._pools):
            refuse(f"{name}.pool", f"{pool.name} is not a pool of {self._spec.name}. Give one that is")
        if (owner := self._web_servers.setdefault(pool.name, name)) != name:
            refuse(
                f"{name}.pool", f"{owner} has the ports 80 and 443 of {pool.name} already. Use another pool"
            )
        self.cloud.refuse_taken_names(name, [])

    @property
    def workers_joined(self) -> list[Resource]:
        """The resources after which the pools that have been declared so far are ready."""
        return [step for pool in self._pools for step in pool.joined.values()]

    @property
    def hosts(self) -> list[Host]:
        """The hosts of the control plane, and of the pools that have been declared so far."""
        return [host for group in (*self.groups.values(), *self._pools) for host in group.hosts.values()]

    def _plan_backups(self) -> Backups | None:
        spec = self._spec
        if not spec.settings.backup:
            return None
        return Backups(spec.full_name, spec.component, spec.settings.backup, spec.settings.restore)

    def _reserve_control_plane(self) -> dict[str, GroupBuilder]:
        """Reserve the addresses of the control nodes and of extra roles. Return their builders by role."""
        by_role = {}
        for role, (name, settings) in self._spec.control_plane_groups.items():
            by_role[role] = self._builders[name] = GroupBuilder(
                self._spec,
                self.network,
                name=name,
                role=role,
                component=self._spec.component,
                settings=settings,
                firewalls=[self.network.firewalls[role]],
                adoption=self._adoption,
                backups=self._backups if role == CONTROL else None,
            )
        return by_role

    def _reserve_pool(self, name: str, component: Resource, settings: MemberSettings) -> GroupBuilder:
        self._builders[name] = GroupBuilder(
            self._spec,
            self.network,
            name=name,
            role=WORKERS,
            component=component,
            settings=settings,
            firewalls=self.network.pool_firewalls(name, component, settings),
            adoption=self._adoption,
            after=list(self._builders[self._spec.name].roll.records.values()),
        )
        return self._builders[name]

    def _check_capacity(self) -> None:
        """Refuse more nodes than the pod network has subnets for."""
        spec, most = self._spec, self._spec.needs.most_nodes
        nodes = sum(len(each.reservations) for each in self._builders.values() if each.role in MEMBERS)
        if most is not None and nodes > most:
            cause = f"it has subnets for {most} nodes, but the cluster has {nodes}"
            path = f"{spec.name}.distribution.pod_cidr"
            report(path, f"{cause}. Widen it, or use fewer", topic=path)

    def _describe_cluster(self, builders: Mapping[str, GroupBuilder]) -> Cluster:
        """Collect what the distribution may know of the cluster."""
        spec, cloud, network = self._spec, self._spec.cloud, self.network
        reservations = [each for builder in builders.values() for each in builder.reservations]
        return Cluster(
            name=spec.full_name,
            component=spec.component,
            path=spec.name,
            site=cloud.site,
            endpoint=network.endpoint.address,
            listeners=network.listeners,
            addresses={each.name: each.address for each in reservations},
            cloud_api=cloud.api_access(spec.name, spec.component) if spec.needs.cloud_api else {},
            run_workloads=spec.settings.run_workloads,
            names=self.dns.api_names,
            handover=cloud.login.handover.key,
            backups=self._backups,
            cloud_login=cloud.api_login,
            cloud_offers=cloud.offers() if spec.needs.cloud_api else Offers(),
            endpoint_provider=spec.endpoint.provider,
            boot=next(each for each in spec.needs.boots if each in cloud.boots),
            bastion=spec.bastion,
            firewalls=list(network.firewalls.values()),
            withdraw=network.endpoint.withdraw,
            adoption=self._adoption,
        )

    def _declare_guards(self) -> Preflights:
        """Declare which guards are forced, and refuse backups that the distribution cannot make."""
        spec = self._spec
        declare_force(spec.cloud, spec.name, spec.component, spec.settings.force)
        if self._backups and not self.provisioner.backup_scripts:
            refuse(f"{spec.name}.backup", f"{spec.distribution_name} has no backups. Leave it out")
        return Preflights(spec.cloud, self.cluster, self.provisioner, self.network.route.jump)

    def _bootstrap(self) -> BootstrapResult:
        """Have the distribution start the cluster, once the endpoint and DNS lead to the control nodes."""
        endpoint = self.network.endpoint
        backends = [resource for group in self.groups.values() for resource in endpoint.serve(group)]
        after = [*endpoint.address.ready, *self.dns.add_control_plane(self.groups.values())]
        after += self._adoption.recorded
        # In a roll, the endpoint already leads to the nodes that have not been replaced yet.
        if not self.groups[CONTROL].pending:
            after += backends
        return self.provisioner.form(self.groups, after)

    def _record_control_plane(self, builders: Mapping[str, GroupBuilder]) -> list[Resource]:
        """Record the control plane's nodes, and declare the preflight for nodes that the program drops."""
        records = []
        for role, builder in builders.items():
            records += builder.record(self.groups[role], self.provisioner)
        self._preflights.before_drops(list(builders[CONTROL].roll.records.values()), self._records_by_node)
        return records

    def _records_by_node(self) -> dict[str, Resource]:
        return {
            node: each for builder in self._builders.values() for node, each in builder.roll.records.items()
        }

    def _start_backups(self, records: list[Resource]) -> None:
        if self._backups:
            self._backups.begin(list(self.groups[CONTROL].hosts.values()), [self.result.resource, *records])

    def _fix_settings(self) -> None:
        """From here on, refuse changes to the settings that the cluster was built with."""
        fixed = {**self.network.fixed_settings(), **self.result.fixed}
        name, component = f"{self._spec.full_name}:fixed", self._spec.component
        keep_fixed(name, fixed, component, [self.result.resource], self.result.applied_once)
