"""Builds one group of a cluster's nodes: the control nodes, an extra role or a worker pool."""

from collections.abc import Sequence

from pulumi import Input, Resource

from rackwright.clouds.base import Firewall, Request
from rackwright.clouds.shared_addresses import SharedAddresses
from rackwright.cluster.network import ClusterNetwork
from rackwright.cluster.preflight import Preflights
from rackwright.cluster.spec import ClusterSpec
from rackwright.config import refuse
from rackwright.distributions.base import Adoption, Provisioner
from rackwright.model.node_plan import NodePlan, plan_nodes
from rackwright.model.traffic import CONTROL, WORKERS
from rackwright.nodes.group import Group, prepare
from rackwright.nodes.membership import MemberSettings
from rackwright.nodes.roll import Roll
from rackwright.remote import Script
from rackwright.services.backup import Backups
from rackwright.state import node_records
from rackwright.state.moves import refuse_second_cluster


class GroupBuilder:
    """Takes a group through its three stages. Creating it reserves the addresses; `boot` and `record` follow.

    `backups` is given for the control nodes only. No machine is replaced before `after` is done.
    """

    def __init__(
        self,
        spec: ClusterSpec,
        network: ClusterNetwork,
        *,
        name: str,
        role: str,
        component: Resource,
        settings: MemberSettings,
        firewalls: Sequence[Firewall],
        adoption: Adoption,
        backups: Backups | None = None,
        after: Sequence[Resource] = (),
    ) -> None:
        self._spec, self._network, self._backups, self._after = spec, network, backups, after
        self._name, self.role, self._component, self._settings = name, role, component, settings
        self._is_restoring = bool(backups and backups.restore)
        self.roll = self._plan_roll(self._plan_nodes())

        needs = spec.needs
        address_pairs: list[Input[str]] = [*needs.address_pairs, *network.endpoint.address_pairs(role)]
        self._shared_addresses = SharedAddresses()
        request = Request(
            name=name,
            parent=component,
            nodes=self.roll.plans,
            firewalls=firewalls,
            via=network.route.jump,
            anti_affinity=settings.anti_affinity,
            address_pairs=address_pairs,
            shared_addresses=self._shared_addresses if role == WORKERS else None,
            inner_ranges=needs.inner_ranges,
            pod_network=needs.pod_network,
            closed=needs.closed,
            preflight=self._host_checks(adoption),
            metadata=needs.metadata.get(role, {}),
            minimum=needs.minimum.get(role),
            is_adopted=adoption.is_adopted,
        )
        self.reservations = spec.cloud.reserve(request)

    def boot(self, provisioner: Provisioner, preflights: Preflights) -> Group:
        """Declare the machines and prepare them to join. One that is replaced waits for the preflight."""
        role, settings, backups = self.role, self._settings, self._backups
        # A restore replaces the control nodes all at once, and has a preflight of its own.
        pending = [] if self._is_restoring else self.roll.pending
        if backups:
            self.roll.wait_for(preflights.before_restore(backups))
        self.roll.wait_for(preflights.before_roll(self._name, self._component, pending, self._after))

        machines = [
            each.boot(provisioner.boot_data(role, each.name, each.address)) for each in self.reservations
        ]
        shared_scripts, notes = provisioner.preparation(role), provisioner.preparation_notes()
        cloud, hosts = self._spec.cloud, {}
        direct = [*self._spec.needs.inner_ranges, *cloud.node_ranges()]
        for machine in machines:
            if machine.host or settings.before_join:
                scripts = [*shared_scripts, *provisioner.node_preparation(role, machine)]
                hosts[machine.name] = prepare(
                    machine, cloud.site, scripts, self._component, settings.before_join, direct, notes
                )
        if backups:
            collecting, additions = provisioner.backup_scripts, provisioner.backup_additions
            hosts = {
                name: backups.install(host, collecting, additions=additions) for name, host in hosts.items()
            }
        self._network.route.behind.extend(hosts.values())
        return Group(
            self._name,
            role,
            self._component,
            settings,
            machines,
            hosts,
            pending,
            shared_addresses=self._shared_addresses,
        )

    def record(self, group: Group, provisioner: Provisioner) -> list[Resource]:
        """Save a record of each node. Call it after the join steps are declared."""
        steps_by_node = group.joined, self._network.endpoint.on_node
        return [
            self.roll.record(
                machine,
                group.hosts.get(machine.name),
                *(steps[machine.name] for steps in steps_by_node if machine.name in steps),
                publish=group.role == CONTROL,
                role=group.role,
                cluster=self._spec.full_name,
                probe=list(provisioner.probe_scripts),
                probe_kind=provisioner.probe_kind,
                lasting_paths=list(machine.lasting_paths),
            )
            for machine in group.machines
        ]

    def _host_checks(self, adoption: Adoption) -> list[Script]:
        """Return the checks that an existing host must pass before it is claimed."""
        distribution = self._spec.distribution
        if adoption.takes_nodes:
            return distribution.adoption_checks(self.role)
        # A distribution may override the method under this, its older name.
        return distribution.survey(self.role, self._spec.cloud.node_ranges())

    def _plan_nodes(self) -> list[NodePlan]:
        """Return the group's node plans, and refuse scheduling settings that do not apply to them."""
        name, settings, scheduling = self._name, self._settings, self._spec.needs.scheduling
        for unknown in settings.chosen("taints", "availability").keys() - {scheduling}:
            refuse(f"{name}.{unknown}", f"{self._spec.distribution_name} has no {unknown}. Use {scheduling}")
        nodes = plan_nodes(name, settings)
        for unknown in settings.unknown_nodes(node.name for node in nodes):
            known = ", ".join(node.name for node in nodes)
            refuse(f"{name}.availability.{unknown}", f"{name} has no such node. Use one of: {known}")
        return nodes

    def _plan_roll(self, nodes: Sequence[NodePlan]) -> Roll:
        """Decide which nodes this run replaces, and tell the run's steps what the group is to become."""
        name, settings = self._name, self._settings
        roll = Roll(
            self._spec.cloud,
            name,
            self._component,
            nodes,
            after=[*self._network.route.ready, *self._after],
            replaced=settings.replace,
            # A restore replaces control nodes that have no quorum to keep.
            max_unavailable=None if self._is_restoring else settings.max_unavailable,
            force=self._spec.settings.force,
        )
        names = [node.name for node in nodes]
        if self.role == CONTROL:
            self._check_control_roll(roll, names)
        roll.hand_over(
            {
                f"{name}.nodes": " ".join(names),
                f"{name}.limit": str(settings.max_unavailable),
                f"{name}.restoring": "yes" if self._is_restoring else "",
            }
        )
        return roll

    def _check_control_roll(self, roll: Roll, nodes: Sequence[str]) -> None:
        """Refuse changes to the control nodes that the cluster would not survive."""
        cloud = self._spec.cloud
        if roll.pending and not cloud.keeps_addresses:
            refuse(
                self._name,
                f"on {cloud.kind} a replacement machine gets a new address, which a roll cannot follow. "
                "Swap one name in nodes at a time instead",
            )
        roll.wait_for_check(refuse_second_cluster(cloud.name, self._name))
        if not self._is_restoring:
            _refuse_lost_cluster(cloud.name, self._name, nodes, roll.pending)


def _refuse_lost_cluster(
    cloud: str, control_plane: str, nodes: Sequence[str], pending: Sequence[str]
) -> None:
    """Refuse an edit that keeps none of the control nodes, since they hold the cluster's only live state."""
    previous = {
        each["name"]
        for each in node_records.previous().values()
        if (each["cloud"], each["group"]) == (cloud, control_plane)
    }
    kept = previous & set(nodes)
    restore_advice = "To start from a backup instead, set restore"
    if previous and not kept:
        refuse(
            f"{control_plane}.nodes",
            f"none of {', '.join(sorted(previous))} stays, so the cluster would be lost. "
            f"Keep one until the new ones have joined. {restore_advice}",
        )
    if len(nodes) == 1 and pending:
        refuse(
            control_plane,
            f"{pending[0]} is the only control node, so replacing it would lose the cluster. "
            f"Grow to three for the time of the roll. {restore_advice}",
        )
