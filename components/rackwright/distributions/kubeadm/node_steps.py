"""Declares the steps that join, update and remove the nodes of a kubeadm cluster."""

from collections.abc import Sequence
from typing import Any

from pulumi import Input, Resource, ResourceOptions

from rackwright.clouds.base import Machine
from rackwright.distributions import meanings
from rackwright.distributions.base import Cluster, describe_machine, leave_step
from rackwright.distributions.kubeadm import security_steps
from rackwright.distributions.kubeadm.config_hashes import ConfigHashes, risks
from rackwright.distributions.kubeadm.configs import Configs, to_yaml
from rackwright.distributions.kubeadm.security import Security
from rackwright.distributions.kubeadm.settings import KubeadmSettings
from rackwright.distributions.kubernetes.labels import keep_labels, labels_and_taints
from rackwright.model.outputs import gather
from rackwright.model.traffic import CONTROL
from rackwright.nodes.group import Group
from rackwright.nodes.membership import Taint
from rackwright.remote import Host, staged
from rackwright.remote.controller_step import ControllerStep, Request
from rackwright.remote.meaning import Meaning, announce_risks
from rackwright.state import node_records
from rackwright.state.migrations import is_node_of_0_1
from rackwright.state.previous import LOCAL_COMMAND, previous_state
from rackwright_controller.kubernetes.names import CONTROL_LABEL

_CONTROL_TAINT = Taint(key=CONTROL_LABEL, effect="NoSchedule")


class NodeSteps:
    """The steps of a cluster's groups of nodes, and the parts that all requests for the cluster share."""

    def __init__(
        self,
        settings: KubeadmSettings,
        cluster: Cluster,
        control: Group,
        *,
        version: Input[str],
        configs: Configs,
        config_hashes: ConfigHashes,
        security: Security,
    ) -> None:
        self._settings, self._cluster, self._control = settings, cluster, control
        self._version, self._security = version, security
        self._configs, self._config_hashes = configs, config_hashes
        self._is_adopted = cluster.adoption.is_adopted
        self.backup_program = cluster.backups.program if cluster.backups else ""

    @property
    def control_hosts(self) -> list[Host]:
        return list(self._control.hosts.values())

    def request(self, operation: str, **arguments: Any) -> Request:
        """Return a controller request with the arguments that say how to reach the control nodes."""
        cluster = {"control_plane": self._cluster.path, "control_nodes": list(self._control.hosts)}
        return Request(operation, cluster | arguments, self._cluster.handover)

    def if_adopted(self, **arguments: Any) -> dict[str, Any]:
        """Return these arguments of a request for an adopted cluster, and none for any other."""
        return arguments if self._is_adopted else {}

    def security_arguments(
        self, group: Group, machines: Sequence[Machine], later: Sequence[str] = ()
    ) -> dict[str, Any]:
        """Return a request's arguments that set these nodes up for the security settings.

        The request does not wait for the machines of the nodes in `later`, which are about to be replaced.
        """

        def addresses(machine: Machine) -> list[Input[str]]:
            if machine.name not in later:
                return [machine.address, machine.public_address]
            record = node_records.previous().get(machine.resource_name)
            return [record["address"]] if record else []

        named = machines if self._settings.has_serving_certificates else ()
        return {
            "security": {
                **self._security.request(),
                "addresses": {each.name: addresses(each) for each in named},
            },
            "files": self._security.files if group.role == CONTROL else {},
        }

    def taints(self, group: Group) -> list[Taint]:
        """Return a group's taints. A user's taint overrides a built-in one with the same key and effect."""
        reserved = group.role == CONTROL and not self._cluster.run_workloads
        taints = [*([_CONTROL_TAINT] if reserved else []), *group.settings.taints]
        return list({(taint.key, taint.effect): taint for taint in taints}.values())

    def converge(self, group: Group, hosts: Sequence[Host], after: Sequence[Resource]) -> Resource:
        """Declare the step that brings a group's running nodes to the configured version and settings.

        The old step is deleted first, so that after a failure it runs again even if the edit is reverted.
        """
        settings, control = self._settings, group.role == CONTROL
        name, wanted = f"{self._cluster.name}:{group.name}:settings", self._config_hashes.wanted[control]
        baseline = self._config_hashes.baseline[control]
        joined = [each for each in group.machines if previous_state().has_step(f"{each.resource_name}:join")]
        is_from_earlier_release = all(is_node_of_0_1(each.resource_name) for each in joined)
        request = self.request(
            "kubeadm.converge",
            group=group.name,
            nodes=[each.name for each in joined],
            is_unchanged=is_from_earlier_release
            and gather([wanted, baseline]).apply(lambda both: both[0] == both[1]),
            is_control=control,
            max_unavailable=group.settings.max_unavailable,
            wanted=wanted,
            baseline=baseline,
            version=self._version,
            repository=settings.kubernetes_repository,
            ignored_errors=list(settings.ignore_preflight_errors),
            documents=to_yaml(self._configs.shared()) if control else "",
            component_flags=self._configs.component_flags() if control else {},
            kubelet_flags=self._configs.kubelet_flags(),
            backup_program=self.backup_program,
            await_ready=settings.cni.kind != "none",
            ready_seconds=settings.ready_timeout_seconds,
            drain_seconds=settings.drain_timeout_seconds,
            **self.security_arguments(group, group.machines, group.pending if control else ()),
            **self.if_adopted(adopted_addresses={each.name: each.address for each in group.machines}),
        )
        options = ResourceOptions(parent=group.component, depends_on=after, delete_before_replace=True)
        meaning = Meaning(
            group.name,
            again="updates the nodes of {} in turn, and drains those that need it",
            risky=["again"],
        )
        announce_risks(LOCAL_COMMAND, name, wanted, lambda known: risks(name, group, known))
        return ControllerStep(
            name, group.name, hosts, request, triggers=[wanted], meaning=meaning, opts=options
        )

    def add_nodes(self, group: Group, addons: Resource) -> tuple[list[Resource], Resource]:
        """Declare the leave, join and label steps of a group's nodes, and return the joins and label step.

        They wait for the step `addons`. etcd changes by one member at a time, so each control node also
        waits for those before it.
        """
        leaves: list[Resource] = []
        joins: list[Resource] = []
        for machine in group.in_order:
            is_control = group.role == CONTROL
            # The leave step is created first, so that a node whose join failed half-way is still removed.
            leaves.append(self._leave(group, machine, [addons, *(leaves if is_control else [])]))
            joins.append(self._join(group, machine, [leaves[-1], *(joins if is_control else [])]))
            group.joined[machine.name] = joins[-1]
        request = self.request("kubernetes.relabel", nodes=list(group.hosts))
        labelled = keep_labels(
            self._cluster.name, group, self.taints(group), self.control_hosts, request, [addons]
        )
        if self._settings.has_serving_certificates:
            security_steps.record_addresses(self._cluster.admin(self._control), self._cluster.name, group)
        return joins, labelled

    def _join(self, group: Group, machine: Machine, after: Sequence[Resource]) -> Resource:
        """Declare the step that joins a node. It runs again only for a replacement machine."""
        control = group.role == CONTROL
        request = self.request(
            "kubeadm.join",
            machine=describe_machine(group, machine),
            staying=[host.name for host in self._control.reachable(machine.name)],
            endpoint=self._configs.endpoint,
            config=self._configs.join_config(machine, self.taints(group), control=control),
            applied=self._config_hashes.wanted[control],
            wanted=labels_and_taints(group, self.taints(group)),
            await_ready=self._settings.cni.kind != "none",
            timeout_seconds=self._settings.ready_timeout_seconds,
            **self.security_arguments(group, [machine]),
            **self.if_adopted(is_adopted=True),
        )
        return staged.request_step(
            f"{machine.resource_name}:join",
            machine.name,
            group.reachable(machine.name) if control else [*self.control_hosts, group.hosts[machine.name]],
            request,
            triggers=[machine.id],
            meaning=meanings.JOIN.about(machine.resource_name),
            opts=ResourceOptions(parent=group.component, depends_on=list(after)),
        )

    def _leave(self, group: Group, machine: Machine, after: Sequence[Resource]) -> Resource:
        """Declare the step whose deletion drains a node and removes it from the cluster."""
        request = self.request(
            "kubeadm.leave",
            machine=describe_machine(group, machine),
            max_unavailable=group.settings.max_unavailable,
            drain_seconds=self._settings.drain_timeout_seconds,
            **self.if_adopted(is_adopted=True),
        )
        own = group.hosts[machine.name]
        if group.role == CONTROL:
            hosts = [own]
        else:
            hosts = [*self.control_hosts, own] if self._is_adopted else list(self.control_hosts)
        return leave_step(self._cluster, group, machine, request, hosts=hosts, after=[*after, *own.ready])
