"""Declares the steps of one OpenShift cluster, and their order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pulumi import Input, Output, Resource, ResourceOptions

from rackwright.clouds.base import Machine
from rackwright.clouds.boot import BootData
from rackwright.config import refuse
from rackwright.distributions import meanings
from rackwright.distributions.base import BootstrapResult, Cluster, Provisioner, describe_machine, leave_step
from rackwright.distributions.kubernetes.client import APPLY, Client
from rackwright.distributions.kubernetes.labels import keep_labels, labels_and_taints
from rackwright.distributions.kubernetes.ports import API_PORT
from rackwright.distributions.openshift.boot_server import BootServer
from rackwright.distributions.openshift.install import BOOTSTRAP, Install, paths
from rackwright.distributions.openshift.settings import OpenShiftSettings
from rackwright.model.outputs import gather, once_declared
from rackwright.model.traffic import CONTROL
from rackwright.nodes.group import Group
from rackwright.remote import Script
from rackwright.remote.controller_step import ControllerStep, Request
from rackwright.remote.maintenance import host_library
from rackwright.remote.script import source
from rackwright.remote.timers import TIMERS, removal
from rackwright.state.previous import gets_new_default, previous_state

AGENT = "/var/lib/rackwright/openshift"
"""The bastion's folder for `oc`, and for a kubeconfig with only the rights that its own tasks need."""
_ROUTERS = 2
"""The number of router pods. With fewer workers than this, the control nodes are made schedulable."""
_LONGEST_NAME = 63


class OpenShiftProvisioner(Provisioner):
    """Installs an OpenShift cluster, and joins and removes its workers."""

    _client: Client
    _complete: Resource
    """The step that waits for the install to complete."""
    _agent: Resource
    """The step that sets the bastion up to approve the nodes' certificate requests."""

    def __init__(self, settings: OpenShiftSettings, cluster: Cluster) -> None:
        if len(cluster.addresses.keys() - {f"{cluster.path}-{BOOTSTRAP}-1"}) != 3:
            refuse(cluster.path, "OpenShift has three control nodes. Give count: 3, or three nodes")
        if cluster.listeners[0].port != API_PORT:
            refuse(f"{cluster.path}.endpoint.port", f"OpenShift's nodes expect {API_PORT}. Leave it out")
        self.settings, self.cluster = settings, cluster
        self._groups: list[Group] = []
        self._server = BootServer(settings, cluster)
        # A cluster from before this default may have told its routers to tolerate the taints.
        self._minds_taints = gets_new_default(
            f"{cluster.name}:routers-mind-taints",
            cluster.component,
            is_new=not previous_state().has_step(f"{cluster.name}:install-complete"),
        )
        self._is_schedulable = once_declared(lambda: cluster.run_workloads or self._workers < _ROUTERS)
        self._install = Install(settings, cluster, self._server, self._is_schedulable)

    @property
    def _workers(self) -> int:
        """The number of workers on which a router can run, in the pools that have been declared so far."""

        def takes_routers(pool: Group) -> bool:
            is_open = all(taint.effect == "PreferNoSchedule" for taint in pool.settings.taints)
            return is_open or not self._minds_taints

        return sum(
            len(each.machines) for each in self._groups if each.role != CONTROL and takes_routers(each)
        )

    def boot_data(self, role: str, node: str, address: Input[str]) -> BootData:
        return self._server.boot_data()

    def client(self) -> Client:
        """Return a client whose steps wait until the install is complete."""
        return replace(self._client, ready=[self._complete, self._agent])

    def full_name(self, node: str) -> str:
        """Return a node's fully qualified host name, or refuse it if it is too long."""
        if len(name := f"{node}.{self.settings.domain}") > _LONGEST_NAME:
            refuse(
                node, f"its host name {name} is longer than {_LONGEST_NAME} characters. Shorten either part"
            )
        return name

    def form(self, groups: Mapping[str, Group], after: Sequence[Resource]) -> BootstrapResult:
        settings, cluster, control = self.settings, self.cluster, groups[CONTROL]
        for node in control.pending:
            refuse(
                cluster.path,
                f"{node} is not replaced, since OpenShift needs its etcd member removed by hand first. "
                "Put generation and replace back. The documentation has the way for a lost control node",
            )
        self._client = self._install.bootstrap(control, groups[BOOTSTRAP], after)
        self._agent = self._start_agent()
        self._add_nodes(control)
        script = Script.packaged(*paths("scheduling"), IS_SCHEDULABLE=self._is_schedulable)
        scheduled = self._client.step(f"{cluster.name}:scheduling", cluster.path, script, cluster.component)
        self.placement_steps = [*self.placement_steps, scheduled]
        # The first install waits for all nodes to join, including those of pools that are declared later.
        waits = [] if previous_state().has_step(f"{cluster.name}:install-complete") else self._groups
        self._complete = self._install.complete(
            once_declared(lambda: [scheduled, *(join for group in waits for join in group.joined.values())])
        )

        def when_complete(value: Input[str]) -> Output[str]:
            return gather([value, self._complete.urn]).apply(lambda known: known[0])

        path = f"{cluster.path}.distribution"
        fixed = {
            name: str(getattr(settings, name))
            for name in ("version", "domain", "pod_cidr", "host_prefix", "service_cidr")
        }
        once = ("install_config", "pull_secret")
        return BootstrapResult(
            resource=self._install.prepared,
            fixed={f"{path}.{name}": value for name, value in fixed.items()}
            | {f"{cluster.path}.nodes": ", ".join(sorted(machine.name for machine in control.machines))},
            applied_once={f"{path}.{name}": settings.chosen(name) for name in once},
            kubeconfig=when_complete(self._install.kubeconfig),
            details={
                "kubeadmin_password": when_complete(self._install.password),
                "console_url": when_complete(f"https://console-openshift-console.apps.{settings.domain}"),
            },
        )

    def add_pool(self, pool: Group) -> None:
        self._add_nodes(pool)

    def _start_agent(self) -> Resource:
        """Declare the step that gives the bastion `oc`, a service account and a timer for approver.py."""
        cluster, bastion = self.cluster, self._server.host
        script = Script.packaged(
            *paths(APPLY, TIMERS, "agent"),
            MANIFEST=source("distributions/openshift/manifests/agent.yaml"),
            LIBRARY=host_library(),
            FOLDER=AGENT,
            CONFIG=self._install.kubeconfig_with(f"{AGENT}/token"),
            APPROVER=source("distributions/openshift/approver.py"),
        )
        name = f"{cluster.name}:agent"
        stopped = removal(name, bastion, "openshift", ResourceOptions(parent=cluster.component))
        return self._client.step(name, cluster.path, script, cluster.component, [stopped], [bastion.id])

    def _request(self, operation: str, **arguments: Any) -> Request:
        return Request(f"openshift.{operation}", self._install.access | arguments, self.cluster.handover)

    def preflight(self, control_nodes: Sequence[str]) -> Request:
        return self._request("preflight")

    def _add_nodes(self, group: Group) -> None:
        """Declare the join and label steps of a group's nodes, and a leave step for each worker."""
        self._groups.append(group)
        hosts, ready = self._client.hosts, self._client.ready
        for machine in group.machines:
            self.full_name(machine.name)  # refuses one that is too long
            after = [*ready, self._agent, *machine.ready, *self._install.mirrored]
            if group.role != CONTROL:
                # The leave step is created first, so that a node whose join failed half-way is still removed.
                after.append(self._leave(group, machine))
            request = self._request(
                "join",
                machine=describe_machine(group, machine),
                boot_files=self._server.files(group, machine),
                wanted=labels_and_taints(group, group.settings.taints),
                timeout_seconds=self.settings.ready_timeout_seconds,
            )
            group.joined[machine.name] = ControllerStep(
                f"{machine.resource_name}:join",
                machine.name,
                hosts,
                request,
                triggers=[machine.id],
                meaning=meanings.JOIN.about(machine.resource_name),
                opts=ResourceOptions(parent=group.component, depends_on=after),
            )
        request = self._request("relabel", nodes=[each.name for each in group.machines])
        labelled = keep_labels(self.cluster.name, group, group.settings.taints, hosts, request, ready)
        self.placement_steps = [*self.placement_steps, labelled]

    def _leave(self, group: Group, machine: Machine) -> Resource:
        """Declare the step whose deletion drains a worker and removes it from the cluster."""
        request = self._request(
            "leave",
            machine=describe_machine(group, machine),
            max_unavailable=group.settings.max_unavailable,
            drain_seconds=self.settings.drain_timeout_seconds,
        )
        client = self._client
        return leave_step(self.cluster, group, machine, request, hosts=client.hosts, after=client.ready)
