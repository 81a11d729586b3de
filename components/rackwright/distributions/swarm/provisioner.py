"""Declares the steps of one swarm, and their order."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pulumi import Input, Output, Resource, ResourceOptions

from rackwright.clouds.base import Machine
from rackwright.distributions import meanings
from rackwright.distributions.base import BootstrapResult, Cluster, Provisioner, describe_machine, leave_step
from rackwright.distributions.swarm.daemon import Daemons
from rackwright.distributions.swarm.networks import Overlay
from rackwright.distributions.swarm.settings import SwarmSettings
from rackwright.model.outputs import now_or_later
from rackwright.model.traffic import CONTROL
from rackwright.nodes.group import Group
from rackwright.remote import Host, Script, staged
from rackwright.remote.controller_step import ControllerDeleteStep, ControllerStep, Request
from rackwright.remote.local_step import LocalStep
from rackwright.remote.meaning import Meaning, destroys
from rackwright.state.history import digest
from rackwright.state.previous import LOCAL_COMMAND, previous_state
from rackwright_controller.swarm.labels import DEFAULT

_INGRESS = Meaning(again="remakes the ingress network", destructive=["again"])
_OVERLAY = Meaning(create="adds the overlay {}", again="remakes the overlay {}", destructive=["again"])


@dataclass(frozen=True)
class Member:
    """A node of the swarm, with the steps that workloads on it wait for."""

    host: Host
    address: Input[str]
    id: Output[str]
    """The node's id in the swarm."""
    is_manager: bool
    joined: Resource
    """The step that joins the node."""
    settled: Resource
    """The step after which the node has its labels, and no restart of Docker is pending on it."""


class SwarmProvisioner(Provisioner):
    """Bootstraps or adopts a swarm, creates its networks, and joins, updates and removes its nodes."""

    backup_scripts = ("distributions/swarm/scripts/api.sh", "distributions/swarm/scripts/backup.sh")
    probe_kind = "swarm"
    managers: Sequence[Host]
    _control: Group
    _managers_settled: Resource
    """The last step of the managers. Workers restart Docker only after it."""
    id: Output[str]
    """The swarm's id."""
    mtu: Input[int]
    """The MTU of the network between the nodes."""

    def __init__(self, settings: SwarmSettings, cluster: Cluster) -> None:
        self.settings, self.cluster = settings, cluster
        self.members: dict[str, Member] = {}
        self.networks: dict[str, Resource] = {}
        """The step that creates each attachable overlay, by the network's name."""
        self._daemons = Daemons(settings, cluster)
        self._manager_leaves: list[Resource] = []

    def preparation(self, role: str) -> list[Script]:
        return [self._daemons.installation()]

    def node_preparation(self, role: str, machine: Machine) -> list[Script]:
        return [self._daemons.configuration(role, machine)]

    def preparation_notes(self) -> Mapping[str, Input[str]]:
        return self._daemons.digests()

    def request(self, operation: str, **arguments: Input[Any]) -> Request:
        """Return a controller request for an operation that works through a manager of this swarm."""
        swarm = self._address(self.id, [host.name for host in self.managers])
        return Request(f"swarm.{operation}", {"swarm": swarm, **arguments}, handover=self.cluster.handover)

    def _address(self, swarm_id: Input[str], managers: Sequence[str]) -> dict[str, Input[Any]]:
        """Return the `swarm` argument of a request, from which the controller finds a manager."""
        return {"id": swarm_id, "control_plane": self.cluster.path, "managers": list(managers)}

    def preflight(self, control_nodes: Sequence[str]) -> Request:
        """Return the request that checks the guards before a node is deleted.

        It must not wait for the bootstrap step, so it takes the swarm's id from the previous run.
        """
        cluster = self.cluster
        bootstrapped = previous_state().outputs(LOCAL_COMMAND, f"{cluster.name}:found")
        swarm_id = bootstrapped.get("stdout", "").partition(" ")[0]
        is_restoring = cluster.backups and cluster.backups.restore
        addresses = list(cluster.addresses.values()) if is_restoring else []
        arguments = {"swarm": self._address(swarm_id, control_nodes), "manager_addresses": addresses}
        return Request("swarm.preflight", arguments)

    def _step(self, name: str, request: Request, after: Sequence[Resource], **others: Any) -> ControllerStep:
        """Declare a step for the whole swarm. It does not wait for managers that this run replaces."""
        cluster, hosts = self.cluster, self._control.reachable()
        options = ResourceOptions(parent=cluster.component, depends_on=after)
        return ControllerStep(f"{cluster.name}:{name}", cluster.path, hosts, request, opts=options, **others)

    def form(self, groups: Mapping[str, Group], after: Sequence[Resource]) -> BootstrapResult:
        settings, control = self.settings, groups[CONTROL]
        self._control, self.managers = control, list(control.hosts.values())
        bootstrapped = self._bootstrap(control, after)
        # The ingress network is created before any join, because nodes that have joined can miss a new one.
        self._ingress = self._network(
            "ingress", settings.ingress.name, settings.ingress, [bootstrapped], _INGRESS
        )
        for name, network in settings.networks.items():
            removal, meaning = self._removal(name), _OVERLAY.about(name)
            self.networks[name] = self._network(f"network:{name}", name, network, [removal], meaning)
        self._managers_settled = self._add_nodes(control)
        self._teardown()
        fixed = {
            name: str(getattr(settings, name)) for name in ("address_pool", "subnet_size", "data_path_port")
        }
        return BootstrapResult(
            resource=bootstrapped,
            fixed={f"{self.cluster.path}.distribution.{name}": value for name, value in fixed.items()},
            credentials=self._daemons.credentials,
        )

    def add_pool(self, pool: Group) -> None:
        self._add_nodes(pool)

    def _teardown(self) -> None:
        """Declare the step that, on destroy, reports an adopted swarm that keeps running."""
        cluster, ends = self.cluster, self.settings.end_adopted_on_destroy
        request = Request(
            "swarm.teardown", {"swarm_id": self.id, "ends": True if ends else self._is_created_here}
        )
        options = ResourceOptions(parent=cluster.component)
        ControllerDeleteStep(
            f"{cluster.name}:teardown", cluster.path, [], request, meaning=meanings.TEARDOWN, opts=options
        )

    def _bootstrap(self, control: Group, after: Sequence[Resource]) -> Resource:
        """Declare the step that bootstraps, adopts or restores the swarm, and set `id` and `mtu` from it.

        Only a restore runs it again, so that replacing the first node never bootstraps a second swarm.
        """
        settings, backups = self.settings, self.cluster.backups
        triggers = backups.restore_triggers if backups else []
        arguments = {
            "cluster": self.cluster.name,
            "managers": [machine.name for machine in control.machines],
            "addresses": [machine.address for machine in control.machines],
            "address_pool": settings.address_pool,
            "is_pool_given": "address_pool" in settings.model_fields_set,
            "subnet_size": settings.subnet_size,
            "data_path_port": settings.data_path_port,
            "snapshot": backups.snapshot if backups and backups.restore else "",
            "backup_program": backups.program if backups else "",
            "restore_number": sum(triggers),
        }
        request = Request("swarm.bootstrap", arguments, handover=self.cluster.handover)
        bootstrapped = self._step("found", request, after, triggers=triggers, meaning=meanings.BOOTSTRAP)
        # The step returns three words: the swarm's id, whether this stack created it, and the managers' MTU.
        words = bootstrapped.stdout.apply(str.split)
        self.id, self._is_created_here = words[0], words[1].apply(lambda word: word == "true")
        self.mtu = settings.mtu or words[2].apply(int)
        return bootstrapped

    def _network(
        self, step: str, name: str, network: Overlay, after: Sequence[Resource], meaning: Meaning
    ) -> Resource:
        """Declare the step that creates an overlay, and creates it again when its settings change."""
        inputs = [network.chosen(), self.settings.mtu]
        request = self.request(
            "ensure-network",
            request=now_or_later(self.mtu, lambda mtu: network.request(name, mtu)),
            given=network.facts(),
            is_ours=self._is_created_here,
        )
        return self._step(step, request, after, triggers=[digest(inputs)], meaning=meaning)

    def _removal(self, name: str) -> Resource:
        """Declare the step whose deletion removes the overlay with this name."""
        cluster, request = self.cluster, self.request("remove-network", name=name)
        options = ResourceOptions(
            parent=cluster.component, depends_on=[self._ingress], deleted_with=cluster.component
        )
        step = f"{cluster.name}:network:{name}:removal"
        meaning = destroys("removes the overlay {}", name)
        return ControllerDeleteStep(step, name, self.managers, request, meaning=meaning, opts=options)

    def _availability(self, group: Group, node: str) -> str:
        """Return a node's availability. One that the user did not choose has the prefix `DEFAULT`."""
        usual = "drain" if group.role == CONTROL and not self.cluster.run_workloads else "active"
        return group.settings.availability_of(node) or DEFAULT + usual

    def _add_nodes(self, group: Group) -> Resource:
        """Declare the steps of a group's nodes, add the nodes to `members`, and return the group's last step.

        Each manager waits for those before it. Every leave step depends on the managers' leave steps, and
        Pulumi deletes in reverse order, so workers leave first.
        """
        is_manager_group = group.role == CONTROL
        joins: dict[str, LocalStep] = {}
        for machine in group.in_order:
            # The leave step is created first, so that a node whose join failed half-way is still removed.
            leave = self._leave(group, machine, [self._ingress, *self._manager_leaves])
            if is_manager_group:
                self._manager_leaves.append(leave)
            after = [leave, *(joins.values() if is_manager_group else [])]
            joins[machine.name] = group.joined[machine.name] = self._join(group, machine, after)
        joins = {name: joins[name] for name in group.hosts}
        before_restart = [self._label_nodes(group, joins)]
        if not is_manager_group:
            before_restart.append(self._managers_settled)
        settled = self._restart(group, before_restart)
        for machine in group.machines:
            name = machine.name
            self.members[name] = Member(
                group.hosts[name],
                machine.address,
                joins[name].stdout,
                is_manager_group,
                joins[name],
                joins[name] if name in group.pending else settled,
            )
        return settled

    def _join(self, group: Group, machine: Machine, after: Sequence[Resource]) -> LocalStep:
        """Declare the step that joins a node. Its output is the node's id in the swarm."""
        request = self.request(
            "join",
            node=machine.name,
            machine_id=machine.id,
            address=machine.address,
            group=group.name,
            is_manager=group.role == CONTROL,
            is_ours=self._is_created_here,
            availability=self._availability(group, machine.name),
            labels=dict(group.settings.labels),
            mtu=self.mtu,
            timeout_seconds=self.settings.join_timeout_seconds,
        )
        return staged.request_step(
            f"{machine.resource_name}:join",
            machine.name,
            group.reachable(machine.name)
            if group.role == CONTROL
            else [*self.managers, group.hosts[machine.name]],
            request,
            triggers=[machine.id],
            meaning=meanings.JOIN.about(machine.resource_name),
            opts=ResourceOptions(parent=group.component, depends_on=after),
        )

    def _leave(self, group: Group, machine: Machine, after: Sequence[Resource]) -> Resource:
        """Declare the step whose deletion drains a node and removes it from the swarm."""
        request = self.request(
            "leave",
            machine=describe_machine(group, machine),
            max_unavailable=group.settings.max_unavailable,
            drain_seconds=self.settings.drain_timeout_seconds,
        )
        hosts = [*([] if group.role == CONTROL else self.managers), group.hosts[machine.name]]
        return leave_step(self.cluster, group, machine, request, hosts=hosts, after=after)

    def _label_nodes(self, group: Group, joins: Mapping[str, LocalStep]) -> Resource:
        """Declare the step that sets the labels and availability of a group's nodes once they have joined."""
        availabilities = [self._availability(group, node) for node in joins]
        request = self.request(
            "roll-call",
            group=group.name,
            node_ids=[join.stdout for join in joins.values()],
            availabilities=availabilities,
            labels=dict(group.settings.labels),
            is_ours=self._is_created_here,
        )
        labels = now_or_later(dict(group.settings.labels), lambda known: json.dumps(known, sort_keys=True))
        nodes = {each.name: [each.id, own] for each, own in zip(group.machines, availabilities, strict=True)}
        return ControllerStep(
            f"{self.cluster.name}:{group.name}:nodes",
            group.name,
            self.managers,
            request,
            triggers=[digest([labels, nodes])],
            meaning=meanings.LABELS.about(group.name),
            opts=ResourceOptions(parent=group.component, depends_on=[self._ingress, *joins.values()]),
        )

    def _restart(self, group: Group, after: Sequence[Resource]) -> Resource:
        """Declare the step that restarts Docker, or updates the packages, on the nodes that need it.

        The old step is deleted first, so that after a failure it runs again even if the edit is reverted.
        """
        nodes, settings, backups = list(group.hosts), self.settings, self.cluster.backups
        request = self.request(
            "restart",
            group=group.name,
            nodes=nodes,
            max_unavailable=group.settings.max_unavailable,
            updates=settings.updates or "",
            version=self._daemons.version_pattern,
            backup_program=backups.program if backups and group.role == CONTROL else "",
            timeout_seconds=settings.drain_timeout_seconds,
        )
        name = f"{self.cluster.name}:{group.name}:docker"
        if group.machines:
            self._daemons.announce_risks(name, group.machines[0])
        return ControllerStep(
            name,
            group.name,
            [*self.managers, *group.hosts.values()],
            request,
            triggers=[digest([self._daemons.restart_inputs(sorted(nodes)), settings.updates])],
            meaning=Meaning(
                group.name,
                again="restarts Docker on those nodes of {} that need it, in turn",
                risky=["again"],
            ),
            opts=ResourceOptions(parent=group.component, depends_on=after, delete_before_replace=True),
        )
