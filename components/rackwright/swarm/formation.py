"""The steps of one swarm, and their order."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pulumi import Input, Output, Resource, ResourceOptions

from rackwright.clouds.base import Machine
from rackwright.config.history import digest
from rackwright.distribution import Cluster, Formation, Founding
from rackwright.group import Group
from rackwright.maintenance import MAINTENANCE, host_library
from rackwright.outputs import now_or_later
from rackwright.remote import ClusterStep, Farewell, Host, Script
from rackwright.remote.script import Value
from rackwright.site import RANGES
from rackwright.swarm.daemon import Daemons
from rackwright.swarm.networks import Overlay
from rackwright.swarm.settings import SwarmSettings
from rackwright.traffic import CONTROL

_DEFAULT = "default-"
"""Before an availability that the user did not ask for. An adopted node keeps its own instead."""


@dataclass(frozen=True)
class Member:
    host: Host
    address: Input[str]
    id: Output[str]
    """In the swarm."""
    is_manager: bool
    joined: Resource
    settled: Resource
    """After this, it has its labels and no restart ahead of it."""


def _paths(*names: str) -> list[str]:
    return [name if "/" in name else f"swarm/scripts/{name}.sh" for name in names]


class SwarmFormation(Formation):
    backup_scripts = _paths("api", "backup")
    probe_scripts = _paths("api", "probe")
    managers: Sequence[Host]
    _control: Group
    _managed: Resource
    id: Output[str]
    mtu: Input[int]
    """Of the network between the nodes."""

    def __init__(self, settings: SwarmSettings, cluster: Cluster) -> None:
        self.settings, self.cluster = settings, cluster
        self.members: dict[str, Member] = {}
        self.networks: dict[str, Resource] = {}
        self._daemons = Daemons(settings, cluster)
        self._manager_leaves: list[Resource] = []

    def preparation(self, role: str) -> list[Script]:
        return [self._daemons.installation()]

    def node_preparation(self, role: str, machine: Machine) -> list[Script]:
        return [self._daemons.configuration(role, machine)]

    def script(self, *names: str, **values: Value) -> Script:
        """One that can find a manager of this swarm."""
        return Script.packaged(
            *_paths("api", "helper", *names),
            HANDOVER=self.cluster.handover,
            CONTROL_PLANE=self.cluster.path,
            MANAGERS=[host.name for host in self.managers],
            SWARM=self.id,
            **values,
        )

    def _step(self, name: str, script: Script, after: Sequence[Resource], **others: Any) -> ClusterStep:
        """It comes before a roll of the managers."""
        cluster, hosts = self.cluster, self._control.reachable()
        options = ResourceOptions(parent=cluster.component, depends_on=after)
        return ClusterStep(f"{cluster.name}:{name}", cluster.path, hosts, script, opts=options, **others)

    def form(self, groups: Mapping[str, Group], after: Sequence[Resource]) -> Founding:
        settings, control = self.settings, groups[CONTROL]
        self._control, self.managers = control, list(control.hosts.values())
        founded = self._found(control, after)
        # Nodes that have joined can miss a new ingress network, so it comes first.
        self._ingress = self._network("ingress", settings.ingress.name, settings.ingress, [founded])
        for name, network in settings.networks.items():
            self.networks[name] = self._network(f"network:{name}", name, network, [self._removal(name)])
        self._managed = self._enlist(control)
        self._teardown()
        fixed = {
            name: str(getattr(settings, name)) for name in ("address_pool", "subnet_size", "data_path_port")
        }
        return Founding(
            resource=founded,
            fixed={f"{self.cluster.path}.distribution.{name}": value for name, value in fixed.items()},
            credentials=self._daemons.credentials,
        )

    def add_pool(self, pool: Group) -> None:
        self._enlist(pool)

    def _teardown(self) -> None:
        cluster, ends = self.cluster, self.settings.end_adopted_on_destroy
        script = Script.packaged(*_paths("teardown"), SWARM=self.id, ENDS=True if ends else self._is_ours)
        Farewell(
            f"{cluster.name}:teardown",
            cluster.path,
            [],
            script,
            opts=ResourceOptions(parent=cluster.component),
        )

    def _found(self, control: Group, after: Sequence[Resource]) -> Resource:
        """Only a restore triggers it: whatever happens to the first node, a second swarm is never founded."""
        settings, backups = self.settings, self.cluster.backups
        triggers = backups.restore_triggers if backups else []
        script = Script.packaged(
            *_paths("api", "nodes", "member", "restore", "found"),
            SNAPSHOT=backups.restore if backups else "",
            BACKUP=backups.program if backups else "",
            ATTEMPT=sum(triggers),
            CLUSTER=self.cluster.name,
            MANAGERS=list(control.hosts),
            ADDRESSES=[machine.address for machine in control.machines],
            POOL=settings.address_pool,
            POOL_IS_GIVEN="address_pool" in settings.model_fields_set,
            SUBNET_SIZE=settings.subnet_size,
            DATA_PATH_PORT=settings.data_path_port,
        )
        founded = self._step("found", script, after, triggers=triggers)
        found = founded.stdout.apply(str.split)
        self.id, self._is_ours = found[0], found[1]
        self.mtu = settings.mtu or found[2].apply(int)
        return founded

    def _network(self, step: str, name: str, network: Overlay, after: Sequence[Resource]) -> Resource:
        inputs = [network.chosen(), self.settings.mtu]
        script = self.script(
            RANGES,
            "networks",
            "ensure-network",
            NAME=name,
            REQUEST=now_or_later(self.mtu, lambda mtu: network.request(name, mtu)),
            GIVEN=json.dumps(network.facts()),
            IS_OURS=self._is_ours,
        )
        return self._step(step, script, after, triggers=[digest(inputs)])

    def _removal(self, name: str) -> Resource:
        cluster, script = self.cluster, self.script("networks", "remove-network", NAME=name)
        options = ResourceOptions(
            parent=cluster.component, depends_on=[self._ingress], deleted_with=cluster.component
        )
        return Farewell(f"{cluster.name}:network:{name}:removal", name, self.managers, script, opts=options)

    def _availability(self, group: Group, node: str) -> str:
        usual = "drain" if group.role == CONTROL and not self.cluster.run_workloads else "active"
        return group.settings.availability_of(node) or _DEFAULT + usual

    def _enlist(self, group: Group) -> Resource:
        """Managers wait for those before them. Pulumi deletes in reverse, so workers leave first."""
        chained = group.role == CONTROL
        labels = now_or_later(dict(group.settings.labels), lambda known: json.dumps(known, sort_keys=True))
        joins: dict[str, ClusterStep] = {}
        for machine in group.in_order:
            # The leave comes first, so that a node whose join failed half-way is still removed.
            leave = self._leave(group, machine, [self._ingress, *self._manager_leaves])
            self._manager_leaves += [leave] * chained
            after = [leave, *(joins.values() if chained else [])]
            joins[machine.name] = group.joined[machine.name] = self._join(group, machine, labels, after)
        joins = {name: joins[name] for name in group.hosts}
        settled = self._restart(
            group, [self._roll_call(group, labels, joins), *([] if chained else [self._managed])]
        )
        for machine in group.machines:
            name = machine.name
            self.members[name] = Member(
                group.hosts[name],
                machine.address,
                joins[name].stdout,
                chained,
                joins[name],
                joins[name] if name in group.due else settled,
            )
        return settled

    def _join(
        self, group: Group, machine: Machine, labels: Input[str], after: Sequence[Resource]
    ) -> ClusterStep:
        script = self.script(
            *("nodes", "member", "join"),
            NODE=machine.name,
            MACHINE=digest(machine.id),
            ADDRESS=machine.address,
            GROUP=group.name,
            IS_MANAGER=group.role == CONTROL,
            IS_OURS=self._is_ours,
            AVAILABILITY=self._availability(group, machine.name),
            LABELS=labels,
            MTU=self.mtu,
            TIMEOUT=self.settings.join_timeout_seconds,
        )
        return ClusterStep(
            f"{machine.resource_name}:join",
            machine.name,
            group.reachable(machine.name)
            if group.role == CONTROL
            else [*self.managers, group.hosts[machine.name]],
            script,
            triggers=[machine.id],
            opts=ResourceOptions(parent=group.component, depends_on=after),
        )

    def _leave(self, group: Group, machine: Machine, after: Sequence[Resource]) -> Resource:
        script = self.script(
            *("nodes", "tasks", "turns", "leave"),
            GROUP=group.name,
            LASTING=" ".join(machine.lasting_paths),
            NODE=machine.name,
            MACHINE=digest(machine.id),
            TIMEOUT=self.settings.drain_timeout_seconds,
        )
        return Farewell(
            f"{machine.resource_name}:leave",
            machine.name,
            # A manager's comes before the others are replaced, and gets them from the handover.
            [*([] if group.role == CONTROL else self.managers), group.hosts[machine.name]],
            script,
            triggers=[machine.id],
            opts=ResourceOptions(
                parent=group.component, depends_on=after, deleted_with=self.cluster.component
            ),
        )

    def _roll_call(self, group: Group, labels: Input[str], joins: Mapping[str, ClusterStep]) -> Resource:
        availabilities = [self._availability(group, node) for node in joins]
        script = self.script(
            "nodes",
            "roll-call",
            GROUP=group.name,
            IDS=[join.stdout for join in joins.values()],
            AVAILABILITIES=availabilities,
            LABELS=labels,
            IS_OURS=self._is_ours,
        )
        nodes = {each.name: [each.id, own] for each, own in zip(group.machines, availabilities, strict=True)}
        return ClusterStep(
            f"{self.cluster.name}:{group.name}:nodes",
            group.name,
            self.managers,
            script,
            triggers=[digest([labels, nodes])],
            opts=ResourceOptions(parent=group.component, depends_on=[self._ingress, *joins.values()]),
        )

    def _restart(self, group: Group, after: Sequence[Resource]) -> Resource:
        """The old step goes first, so that after a failure it runs again even if the edit is taken back."""
        nodes, settings, backups = list(group.hosts), self.settings, self.cluster.backups
        script = self.script(
            *(MAINTENANCE, "nodes", "tasks", "turns", "staging", "restart"),
            LIBRARY=host_library(),
            NODES=nodes,
            LIMIT=group.settings.max_unavailable,
            UPDATES=settings.updates or "",
            VERSION=self._daemons.version_pattern,
            BACKUP=backups.program if backups and group.role == CONTROL else "",
            TIMEOUT=settings.drain_timeout_seconds,
        )
        return ClusterStep(
            f"{self.cluster.name}:{group.name}:docker",
            group.name,
            [*self.managers, *group.hosts.values()],
            script,
            triggers=[digest([self._daemons.restart_inputs(sorted(nodes)), settings.updates])],
            opts=ResourceOptions(parent=group.component, depends_on=after, delete_before_replace=True),
        )
