"""The steps of one kubeadm cluster, and their order."""

from collections.abc import Mapping, Sequence
from typing import Any

import yaml
from pulumi import Input, Output, Resource, ResourceOptions

from rackwright.clouds.base import Machine
from rackwright.config.history import digest, first_value
from rackwright.distribution import Cluster, Formation, Founding
from rackwright.group import Group
from rackwright.kubeadm import addons, preparation
from rackwright.kubeadm.configs import Configs, machine_label
from rackwright.kubeadm.settings import DEFAULT_VERSION, KubeadmSettings
from rackwright.membership import Taint
from rackwright.outputs import gather
from rackwright.remote import ClusterStep, Farewell, Host, Script
from rackwright.remote.script import Value
from rackwright.traffic import CONTROL

_CONTROL_TAINT = Taint(key="node-role.kubernetes.io/control-plane", effect="NoSchedule")
_APPLIED_ONCE = (
    "api_names",
    "cluster_configuration",
    "kubelet_configuration",
    "kube_proxy_configuration",
    "kubelet_args",
)


class KubeadmFormation(Formation):
    _control: Sequence[Host]
    _networked: Resource

    def __init__(self, settings: KubeadmSettings, cluster: Cluster) -> None:
        self._settings, self._cluster = settings, cluster
        # A cluster that took the default stays there when a later release has another.
        self._version: Input[str] = settings.version or first_value(
            f"{cluster.name}:default-version", DEFAULT_VERSION, cluster.component
        )
        self._configs = Configs(settings, cluster, self._version)

    def preparation(self, role: str) -> list[Script]:
        return preparation.scripts(
            self._settings, self._cluster.site, self._version, self._configs.images(), control=role == CONTROL
        )

    def _script(self, *names: str, **values: Value) -> Script:
        paths = [f"kubeadm/scripts/{name}.sh" for name in ("api", *names)]
        return Script.packaged(*paths, CONTROL=[host.name for host in self._control], **values)

    def _cluster_step(
        self, name: str, script: Script, after: Sequence[Resource], **others: Any
    ) -> ClusterStep:
        cluster = self._cluster
        options = ResourceOptions(parent=cluster.component, depends_on=after)
        return ClusterStep(
            f"{cluster.name}:{name}", cluster.path, self._control, script, opts=options, **others
        )

    def form(self, groups: Mapping[str, Group], after: Sequence[Resource]) -> Founding:
        settings, control = self._settings, groups[CONTROL]
        self._control = list(control.hosts.values())
        config = self._configs.founding(control.machines[0], self._taints(control))
        # It has no trigger: whatever happens to the first node, a second cluster is never founded.
        founded = self._cluster_step("found", self._script("member", "found", CONFIG=config), after)
        self._networked = self._addons(founded)
        joins = self._enlist(control)
        if settings.cloud_controller:
            name, cluster = f"{self._cluster.name}:teardown", self._cluster
            options = ResourceOptions(parent=cluster.component, depends_on=joins)
            Farewell(name, cluster.path, self._control, self._script("teardown"), opts=options)
        admin = self._cluster_step("kubeconfig", self._script("kubeconfig"), joins, secret_result=True)

        path = f"{self._cluster.path}.distribution"
        fixed = {
            "version": self._version,
            "pod_cidr": settings.pod_cidr,
            "service_cidr": settings.service_cidr,
            "service_domain": settings.service_domain,
            "cni": "flannel" if settings.cni.kind == "flannel" else "your own",
            "cloud_controller": "on" if settings.cloud_controller else "off",
        }
        return Founding(
            resource=founded,
            fixed={f"{path}.{name}": value for name, value in fixed.items()},
            applied_once={
                **{f"{path}.{name}": settings.chosen(name) for name in _APPLIED_ONCE},
                f"{self._cluster.path}.dns_name (in the API's certificate)": self._cluster.names,
            },
            kubeconfig=self._from_outside(admin.stdout),
        )

    def add_pool(self, pool: Group) -> None:
        self._enlist(pool)

    def _addons(self, founded: Resource) -> Resource:
        settings, cluster = self._settings, self._cluster
        controller = settings.cloud_controller
        script = self._script(
            "addons",
            MANIFESTS=addons.manifests(settings, cluster, self._version),
            CONTROLLER=controller is not None,
            CINDER=bool(controller and controller.cinder),
        )
        inputs = digest([settings.chosen("cni", "cloud_controller"), dict(cluster.cloud_api)])
        return self._cluster_step("addons", script, [founded], triggers=[inputs])

    def _from_outside(self, admin_conf: Output[str]) -> Output[str]:
        def repoint(known: Sequence[str]) -> str:
            config = yaml.safe_load(known[0])
            config["clusters"][0]["cluster"]["server"] = (
                f"https://{known[1]}:{self._cluster.listeners[0].port}"
            )
            return yaml.safe_dump(config)

        return Output.secret(Output.all(admin_conf, self._cluster.endpoint.public).apply(repoint))

    def _taints(self, group: Group) -> list[Taint]:
        reserved = group.role == CONTROL and not self._cluster.run_workloads
        taints = [*([_CONTROL_TAINT] if reserved else []), *group.settings.taints]
        return list({(taint.key, taint.effect): taint for taint in taints}.values())

    def _marks(self, group: Group) -> dict[str, Value]:
        labels = {**group.settings.labels, "rackwright/pool": group.name}
        return {
            "LABELS": gather(labels).apply(lambda known: " ".join(map("=".join, sorted(known.items())))),
            "TAINTS": " ".join(sorted(map(str, self._taints(group)))),
        }

    def _enlist(self, group: Group) -> list[Resource]:
        """etcd changes by one member at a time, so each control node waits for those before it."""
        leaves: list[Resource] = []
        joins: list[Resource] = []
        for machine in group.machines:
            chained = group.role == CONTROL
            # The leave comes first, so that a node whose join failed half-way is still removed.
            leaves.append(self._leave(group, machine, [self._networked, *(leaves if chained else [])]))
            joins.append(self._join(group, machine, [leaves[-1], *(joins if chained else [])]))
        marks = self._marks(group)
        ClusterStep(
            f"{self._cluster.name}:{group.name}:labels",
            group.name,
            self._control,
            self._script("marks", "relabel", NODES=list(group.hosts), **marks),
            triggers=[digest(marks)],
            opts=ResourceOptions(parent=group.component, depends_on=[self._networked, *joins]),
        )
        return joins

    def _join(self, group: Group, machine: Machine, after: Sequence[Resource]) -> Resource:
        control = group.role == CONTROL
        script = self._script(
            *("member", "marks", *(["etcd"] if control else []), "join"),
            NODE=machine.name,
            ADDRESS=machine.address,
            IS_CONTROL=control,
            ENDPOINT=self._configs.endpoint,
            CONFIG=self._configs.joining(machine, self._taints(group), control=control),
            AWAIT_READY=self._settings.cni.kind != "none",
            TIMEOUT=self._settings.ready_timeout_seconds,
            **self._marks(group),
        )
        return ClusterStep(
            f"{machine.resource_name}:join",
            machine.name,
            [*self._control, group.hosts[machine.name]],
            script,
            triggers=[machine.id],
            opts=ResourceOptions(parent=group.component, depends_on=list(after)),
        )

    def _leave(self, group: Group, machine: Machine, after: Sequence[Resource]) -> Resource:
        control = group.role == CONTROL
        script = self._script(
            *(["etcd"] if control else []),
            "leave",
            NODE=machine.name,
            MACHINE=machine_label(machine),
            ADDRESS=machine.address,
            IS_CONTROL=control,
            TIMEOUT=self._settings.drain_timeout_seconds,
        )
        options = ResourceOptions(
            parent=group.component,
            depends_on=[*after, *group.hosts[machine.name].ready],
            deleted_with=self._cluster.component,
        )
        name = f"{machine.resource_name}:leave"
        return Farewell(name, machine.name, self._control, script, triggers=[machine.id], opts=options)
