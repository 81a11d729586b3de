"""Declares the playbook runs of one Kubespray cluster, and their order."""

import base64
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any

from pulumi import Input, Output, Resource, ResourceOptions, Stash

from rackwright.clouds.base import Machine
from rackwright.clouds.boot import BootData, CloudInit
from rackwright.config import report
from rackwright.distributions import meanings
from rackwright.distributions.base import BootstrapResult, Cluster, Provisioner, describe_machine, leave_step
from rackwright.distributions.kubernetes.client import Client
from rackwright.distributions.kubernetes.kubeconfig import expires_within, repointed
from rackwright.distributions.kubernetes.role_bindings import bind_groups
from rackwright.distributions.kubespray.job import Job, labels_and_taints, system
from rackwright.distributions.kubespray.settings import KubespraySettings
from rackwright.distributions.kubespray.variables import CA_ON_NODES
from rackwright.model.outputs import gather, once_declared
from rackwright.model.traffic import CONTROL
from rackwright.nodes.group import Group
from rackwright.remote import Host, Script, Step
from rackwright.remote.controller_step import ControllerDeleteStep, ControllerStep, Request
from rackwright.remote.handover import hand_over
from rackwright.remote.meaning import QUIET, runs
from rackwright.state.history import digest
from rackwright.state.migrations import has_run_trigger_of_0_2
from rackwright.state.node_records import RECORD
from rackwright.state.previous import LOCAL_COMMAND, keep, previous_state
from rackwright.state.root_secret import RootSecret

_RENEWAL_PERIOD = timedelta(days=42)
"""How long before its end Kubespray may renew a certificate: five weeks to its next check, plus one."""


class KubesprayProvisioner(Provisioner):
    """Builds and changes a cluster through steps that run Kubespray's playbooks."""

    probe_kind = "kubespray"
    _control: Group
    _job_json: Output[str]
    """The job for `rackwright_ansible`, as JSON."""
    _after: list[Resource]
    """The resources that every playbook run waits for."""

    def __init__(self, settings: KubespraySettings, cluster: Cluster) -> None:
        self._settings, self._cluster, self._job = settings, cluster, Job(settings, cluster)
        self.security = settings
        self._groups: list[Group] = []
        self._root_secret = RootSecret(f"{cluster.name}:seed", cluster.component)

    def boot_data(self, role: str, node: str, address: Input[str]) -> BootData:
        return CloudInit(or_flatcar=True)

    def node_preparation(self, role: str, machine: Machine) -> list[Script]:
        if machine.is_immutable and str(self._settings.variables.get("bin_dir")).startswith("/usr/"):
            path = f"{self._cluster.path}.distribution.variables.bin_dir"
            report(path, "on Flatcar, /usr is read-only. Remove it, or set it to /opt/bin")
        ca_certificates = self._cluster.cloud_api.get("ca_certificates", "")
        script = "distributions/kubespray/scripts/identify.sh"
        return [
            Script.packaged(
                script,
                settings=[ca_certificates],
                IDENTITY=self._identity(machine),
                CA=ca_certificates,
                CA_FILE=CA_ON_NODES,
            )
        ]

    @staticmethod
    def _identity(machine: Machine) -> Output[str]:
        """Return the line that a host stores about itself: its inventory name, address and kind of system."""
        return Output.concat(machine.resource_name, " ", machine.address, " ", system(machine))

    def _hand_over(self, name: str, text: Input[str]) -> None:
        """Leave a file for the steps of this run, whose own stored arguments may be out of date."""
        gather([self._cluster.handover, text]).apply(lambda known: hand_over(known[0], {name: known[1]}))

    def _request(self, operation: str, **arguments: Any) -> Request:
        """Return a controller request that carries the job, and says how to reach the control nodes."""
        cluster = self._cluster
        shared = {
            "control_plane": cluster.path,
            "control_nodes": list(self._control.hosts),
            "prefix": cluster.name.removesuffix(cluster.path),
            "job": self._job_json,
        }
        return Request(f"kubespray.{operation}", shared | arguments, cluster.handover)

    def preflight(self, control_nodes: Sequence[str]) -> Request:
        cluster = self._cluster
        arguments = {
            "control_plane": cluster.path,
            "control_nodes": control_nodes,
            "prefix": cluster.name.removesuffix(cluster.path),
        }
        return Request("kubespray.preflight", arguments)

    def client(self) -> Client:
        cluster = self._cluster
        script = Script.packaged(
            *(
                "distributions/kubeadm/scripts/api.sh",
                "distributions/kubernetes/scripts/helper.sh",
                "distributions/kubespray/scripts/kubectl.sh",
            ),
            HANDOVER=cluster.handover,
            CONTROL_PLANE=cluster.path,
            CONTROL=list(self._control.hosts),
        )
        return Client(list(self._control.hosts.values()), script, list(self._control.joined.values()))

    def form(self, groups: Mapping[str, Group], after: Sequence[Resource]) -> BootstrapResult:
        settings, cluster, control = self._settings, self._cluster, groups[CONTROL]
        self._control, options = control, ResourceOptions(parent=cluster.component)
        self._job_json = self._job.text(next(iter(control.hosts.values())).private_key)
        self._hand_over(f"{cluster.path}.job", self._job_json)
        self._after = list(after)
        # Deleting this step removes what the playbook runs have created in AWX.
        if awx := settings.awx:
            place = [awx.address, awx.organization]
            self._after.append(
                ControllerDeleteStep(
                    f"{cluster.name}:awx",
                    cluster.path,
                    [],
                    self._request("forget"),
                    triggers=place,
                    meaning=QUIET,
                    opts=options,
                )
            )
        bootstrapped = self._add_nodes(control)
        self._job.keep_reached(bootstrapped)

        bind_groups(cluster.admin(control), cluster.name, settings.oidc)

        client = self.client()
        reach = {"control_plane": cluster.path, "control_nodes": list(control.hosts)}
        ControllerDeleteStep(
            f"{cluster.name}:teardown",
            cluster.path,
            client.hosts,
            Request("kubernetes.teardown", {**reach, "has_cloud_controller": settings.cloud_controller}),
            meaning=QUIET,
            opts=options.merge(ResourceOptions(depends_on=list(client.ready))),
        )
        admin = ControllerStep(
            f"{cluster.name}:kubeconfig",
            cluster.path,
            client.hosts,
            Request("kubespray.kubeconfig", {"control_nodes": list(control.hosts)}),
            triggers=[self._job.state, *self._kubeconfig_renewals()],
            secret_result=True,
            meaning=meanings.KUBECONFIG,
            opts=options.merge(ResourceOptions(depends_on=[bootstrapped, *client.ready])),
        )
        text = admin.stdout.apply(lambda packed: base64.b64decode(packed).decode())
        path = f"{cluster.path}.distribution"
        return BootstrapResult(
            resource=bootstrapped,
            fixed={f"{path}.pod_cidr": settings.pod_cidr, f"{path}.service_cidr": settings.service_cidr},
            kubeconfig=repointed(text, cluster.endpoint.public, cluster.listeners[0].port),
            details={"inventory": once_declared(lambda: self._job.inventory(self._groups))},
        )

    def _kubeconfig_renewals(self) -> list[str]:
        """Return the last day on which the stored kubeconfig was found to be near its end, if there was one.

        As a trigger, it makes the step fetch the kubeconfig that the nodes have renewed meanwhile.
        """
        name, state = f"{self._cluster.name}:kubeconfig", previous_state()
        day = state.record(f"{name}-renewal")
        stored = state.outputs(LOCAL_COMMAND, name).get("stdout")
        if stored and expires_within(base64.b64decode(stored).decode(), _RENEWAL_PERIOD):
            day = date.today().isoformat()
        if day:
            keep(f"{name}-renewal", day, self._cluster.component)
        return [day] if day else []

    def add_pool(self, pool: Group) -> None:
        self._add_nodes(pool)

    def _hosts(self, group: Group, own: Sequence[Host], node: str | None = None) -> list[Host]:
        """Return the hosts that a step of this group connects to, and therefore waits for.

        A pool's step gets the control nodes and the given hosts. A control plane's step gets the control
        nodes that are not replaced after `node`.
        """
        return group.reachable(node) if group.role == CONTROL else [*self._control.hosts.values(), *own]

    def _run_request(
        self, group: Group, machines: Sequence[Machine], node: str | None = None, **arguments: Any
    ) -> Request:
        """Return the request that runs whichever playbooks these machines need.

        `node` is given if the request is for that node's join step.
        """

        def lost(machine: Machine) -> Output[str]:
            """Return the node's name if its previous machine vanished without leaving the cluster, or else
            "".
            """
            previous = previous_state().record(machine.resource_name + RECORD)
            is_lost = previous and machine.name not in group.pending
            return Output.from_input(machine.id).apply(
                lambda now: machine.name if is_lost and previous["id"] != now else ""
            )

        return self._request(
            "run",
            is_control=group.role == CONTROL,
            is_founded=any(previous_state().steps(f"{self._cluster.name}:kubeconfig")),
            nodes=[machine.name for machine in machines],
            staying=[host.name for host in self._control.reachable(node)],
            lost=gather([lost(machine) for machine in machines]).apply(
                lambda names: list(filter(None, names))
            ),
            variables_digest=Output.unsecret(self._job.state),
            labels=labels_and_taints(group),
            labels_digest=Output.unsecret(digest(labels_and_taints(group))),
            **arguments,
        )

    def _run_trigger(self, name: str, wanted: Output[str], nodes: Sequence[str]) -> Output[str]:
        """Return the trigger for a group's run: a keyed digest of `wanted`.

        It is keyed because it covers secret variables, and is stored unencrypted in the state.
        """
        keyed = self._root_secret.digest(wanted)
        return Output.unsecret(wanted).apply(
            lambda now: now if has_run_trigger_of_0_2(name, now, nodes) else keyed
        )

    def _add_nodes(self, group: Group) -> Resource:
        """Declare the steps of a group's nodes, and return the group's playbook run.

        That run covers all nodes except those that are being replaced. Each of those gets a run from its own
        join step.
        """
        name, is_control = f"{self._cluster.name}:{group.name}", group.role == CONTROL
        self._groups.append(group)
        after = [*self._after, *([] if is_control else self._control.joined.values())]
        staying = [machine for machine in group.machines if machine.name not in group.pending]
        hosts = self._hosts(group, group.reachable())
        # Existing hosts outlive the cluster, so deleting this step runs reset.yml on them.
        if any(machine.is_given for machine in group.machines):
            request = self._request("reset", nodes=list(group.hosts), is_control=is_control)
            after.append(
                ControllerDeleteStep(
                    f"{name}:reset",
                    group.name,
                    hosts,
                    request,
                    meaning=QUIET,
                    opts=ResourceOptions(parent=group.component, depends_on=list(after)),
                )
            )
        self._stop_reboots(group)
        leaves = {machine.name: self._leave(group, machine, after) for machine in group.machines}

        nodes = sorted(group.hosts)
        wanted = self._run_trigger(f"{name}:run", digest([self._job.state, labels_and_taints(group)]), nodes)
        reached = previous_state().record(f"{name}:reached")
        fresh = [
            machine.name
            for machine in staying
            if not previous_state().has_step(f"{machine.resource_name}:join")
        ]
        is_edited = Output.unsecret(wanted.apply(lambda now: now != reached))
        request = self._run_request(group, staying, fresh=fresh, is_edited=is_edited)
        # The old step is deleted first, so that after a failure it runs again even if the edit is reverted.
        waits = [*after, *(leaves[machine.name] for machine in staying)]
        options = ResourceOptions(parent=group.component, depends_on=waits, delete_before_replace=True)
        meaning = runs("runs Kubespray on {}", group.name)
        self._job.announce_risks(f"{name}:run", group.name)
        run = ControllerStep(
            f"{name}:run", group.name, hosts, request, triggers=[wanted, nodes], meaning=meaning, opts=options
        )
        # A Stash keeps its first value as an output. That may be an unkeyed digest from 0.2.0, so it is
        # secret.
        options = ResourceOptions(
            parent=group.component, depends_on=[run], protect=False, additional_secret_outputs=["output"]
        )
        Stash(f"{name}:reached", input=wanted, opts=options)
        for machine in group.machines:
            self._hand_over(f"{machine.resource_name}.machine", digest(machine.id))
            group.joined[machine.name] = ControllerStep(
                f"{machine.resource_name}:join",
                machine.name,
                self._hosts(group, [group.hosts[machine.name]], machine.name),
                self._run_request(group, [machine], machine.name, fresh=[machine.name], is_edited=False),
                triggers=[machine.id],
                meaning=meanings.JOIN.about(machine.resource_name),
                opts=ResourceOptions(parent=group.component, depends_on=[run, leaves[machine.name]]),
            )
        return run

    def _stop_reboots(self, group: Group) -> None:
        """Declare the steps that keep Flatcar from rebooting undrained nodes, all at once, for an update."""
        if self._settings.variables.get("coreos_locksmithd_disable") is False:
            return
        for machine in group.machines:
            if machine.is_immutable:
                Step(
                    f"{machine.resource_name}:reboots",
                    group.hosts[machine.name],
                    Script.packaged("distributions/kubespray/scripts/stop-reboots.sh"),
                    meaning=runs("stops automatic reboots of {}", machine.resource_name),
                    opts=ResourceOptions(parent=group.component),
                )

    def _leave(self, group: Group, machine: Machine, after: Sequence[Resource]) -> Resource:
        """Declare the step whose deletion drains a node and removes it from the cluster.

        It is created before the playbook run, so that a node on which that failed half-way is still removed.
        """
        is_control, own = group.role == CONTROL, group.hosts[machine.name]
        request = self._request(
            "leave",
            machine=describe_machine(group, machine),
            identity=self._identity(machine),
            max_unavailable=group.settings.max_unavailable,
        )
        hosts = [own] if is_control else self._hosts(group, [own])
        return leave_step(self._cluster, group, machine, request, hosts=hosts, after=after)
