"""The steps of one kubeadm cluster, and their order."""

from collections.abc import Mapping, Sequence
from typing import Any

from pulumi import Output, Resource, ResourceOptions

from rackwright.clouds.base import Machine
from rackwright.config.history import digest
from rackwright.distribution import Cluster, Formation, Founding
from rackwright.group import Group
from rackwright.kubeadm import addons, preparation
from rackwright.kubeadm.aspects import Aspects
from rackwright.kubeadm.configs import Configs, machine_label, to_yaml
from rackwright.kubeadm.settings import KubeadmSettings
from rackwright.kubeadm.versions import Versions
from rackwright.kubernetes.client import Client, marks
from rackwright.kubernetes.kubeconfig import repointed
from rackwright.maintenance import MAINTENANCE, host_library
from rackwright.membership import Taint
from rackwright.outputs import gather
from rackwright.past import past
from rackwright.remote import ClusterStep, Farewell, Host, Script
from rackwright.remote.script import Value
from rackwright.traffic import CONTROL

_CONTROL_TAINT = Taint(key="node-role.kubernetes.io/control-plane", effect="NoSchedule")
_SHARED = ("apply", "downtime", "helper", "marks", "teardown")


def _paths(*names: str) -> list[str]:
    folders = {name: "kubernetes" if name in _SHARED else "kubeadm/scripts" for name in names}
    return [name if "/" in name else f"{folders[name]}/{name}.sh" for name in names]


class KubeadmFormation(Formation):
    backup_scripts = _paths("api", "etcd", "backup")
    probe_scripts = _paths("api", "member", "probe")
    _control: Group
    _networked: Resource

    def __init__(self, settings: KubeadmSettings, cluster: Cluster) -> None:
        self._settings, self._cluster = settings, cluster
        self._versions = Versions(settings, cluster)
        self._version = self._versions.wanted
        self._configs = Configs(settings, cluster, self._version)
        self._aspects = Aspects(settings, cluster, self._version)
        self._backup = cluster.backups.program if cluster.backups else ""

    def preparation(self, role: str) -> list[Script]:
        return preparation.scripts(
            self._settings, self._cluster.site, self._version, self._configs.images(), control=role == CONTROL
        )

    @property
    def _helpers(self) -> list[Host]:
        return list(self._control.hosts.values())

    def _script(self, *names: str, **values: Value) -> Script:
        return Script.packaged(
            *_paths("api", "helper", *names),
            HANDOVER=self._cluster.handover,
            CONTROL_PLANE=self._cluster.path,
            CONTROL=list(self._control.hosts),
            **values,
        )

    def _cluster_step(
        self, name: str, hosts: Sequence[Host], script: Script, after: Sequence[Resource], **others: Any
    ) -> ClusterStep:
        cluster = self._cluster
        options = ResourceOptions(parent=cluster.component, depends_on=after)
        return ClusterStep(f"{cluster.name}:{name}", cluster.path, hosts, script, opts=options, **others)

    def form(self, groups: Mapping[str, Group], after: Sequence[Resource]) -> Founding:
        settings, control = self._settings, groups[CONTROL]
        self._control = control
        founded = self._found(after)
        # No node may join that is newer than the control plane, so this comes first.
        converged = self._converge(control, control.reachable(), [founded])
        self._versions.note_reached(converged)
        self._networked = self._addons(converged)
        joins = self._enlist(control)
        self._teardown(joins)
        renewals: Output[list[Any]] = gather(
            [self._versions.first, self._version, settings.renew_certificates]
        ).apply(lambda known: [] if known[0] == known[1] and not known[2] else [known[1], known[2] or ""])
        script = self._script("kubeconfig")
        admin = self._cluster_step(
            "kubeconfig", self._helpers, script, joins, secret_result=True, triggers=renewals
        )

        path = f"{self._cluster.path}.distribution"
        fixed = {
            "pod_cidr": settings.pod_cidr,
            "service_cidr": settings.service_cidr,
            "service_domain": settings.service_domain,
            "cluster_configuration.etcd.local.dataDir": self._configs.etcd_folder,
            "cni": "flannel" if settings.cni.kind == "flannel" else "your own",
            "cloud_controller": "on" if settings.cloud_controller else "off",
        }
        return Founding(
            resource=founded,
            fixed={f"{path}.{name}": value for name, value in fixed.items()},
            kubeconfig=repointed(
                admin.stdout, self._cluster.endpoint.public, self._cluster.listeners[0].port
            ),
        )

    def add_pool(self, pool: Group) -> None:
        joins = self._enlist(pool)
        self._converge(pool, [*self._helpers, *pool.hosts.values()], [self._networked, *joins])

    def client(self) -> Client:
        return Client(self._helpers, self._script(), list(self._control.joined.values()))

    def _found(self, after: Sequence[Resource]) -> Resource:
        """Only a restore triggers it: whatever happens to the first node, no second cluster is founded."""
        control, backups = self._control, self._cluster.backups
        first = control.machines[0]
        script = self._script(
            *("member", "restore", "found"),
            # In a roll it does not run, and must not wait for the machines.
            CONFIG="" if control.due else self._configs.founding(first, self._taints(control)),
            APPLIED=self._aspects.wanted[True],
            SNAPSHOT=backups.restore if backups else "",
            BACKUP=self._backup,
            ADDRESS=first.address,
            ETCD_FOLDER=self._configs.etcd_folder,
            VERSION=self._version,
        )
        triggers = backups.restore_triggers if backups else []
        return self._cluster_step("found", control.reachable(), script, after, triggers=triggers)

    def _converge(self, group: Group, hosts: Sequence[Host], after: Sequence[Resource]) -> Resource:
        """The old step goes first, so that after a failure it runs again even if the edit is taken back."""
        settings, control = self._settings, group.role == CONTROL
        name, wanted = f"{self._cluster.name}:{group.name}:settings", self._aspects.wanted[control]
        baseline = self._aspects.baseline[control]
        # A release that made no such step made none for keys either.
        is_inherited = not any(past().has_step(f"{each.resource_name}:keys") for each in group.machines)
        script = self._script(
            *(MAINTENANCE, "member", "etcd", "backup", "downtime", "packages", "applied", "converge"),
            LIBRARY=host_library(),
            GROUP=group.name,
            NODES=[each.name for each in group.machines if past().has_step(f"{each.resource_name}:join")],
            IS_UNCHANGED=is_inherited and gather([wanted, baseline]).apply(lambda both: both[0] == both[1]),
            IS_CONTROL=control,
            LIMIT=group.settings.max_unavailable,
            WANTED=wanted,
            BASELINE=baseline,
            VERSION=self._version,
            REPOSITORY=settings.kubernetes_repository,
            IGNORED=",".join(settings.ignore_preflight_errors),
            DOCUMENTS=to_yaml(self._configs.shared()) if control else "",
            FLAGS=self._configs.kubelet_flags(),
            BACKUP=self._backup,
            AWAIT_READY=settings.cni.kind != "none",
            READY_TIMEOUT=settings.ready_timeout_seconds,
            DRAIN_TIMEOUT=settings.drain_timeout_seconds,
        )
        options = ResourceOptions(parent=group.component, depends_on=after, delete_before_replace=True)
        return ClusterStep(name, group.name, hosts, script, triggers=[wanted], opts=options)

    def _addons(self, after: Resource) -> Resource:
        settings, cluster = self._settings, self._cluster
        controller = settings.cloud_controller
        script = self._script(
            *("apply", "addons"),
            MANIFESTS=addons.manifests(settings, cluster, self._version),
            CONTROLLER=controller is not None,
            CINDER=bool(controller and controller.cinder),
        )
        inputs = digest([settings.chosen("cni", "cloud_controller"), dict(cluster.cloud_api)])
        # The controllers follow the version of Kubernetes.
        trigger = gather([inputs, self._versions.first, self._version]).apply(
            lambda known: f"{known[0]} {known[2]}" if controller and known[1] != known[2] else known[0]
        )
        return self._cluster_step("addons", self._control.reachable(), script, [after], triggers=[trigger])

    def _teardown(self, after: Sequence[Resource]) -> None:
        settings, cluster = self._settings, self._cluster
        script = self._script(
            "teardown",
            CONTROLLER=settings.cloud_controller is not None,
            DELETE_VOLUMES=settings.delete_volumes_on_destroy,
            TIMEOUT=settings.drain_timeout_seconds,
        )
        options = ResourceOptions(parent=cluster.component, depends_on=after)
        Farewell(f"{cluster.name}:teardown", cluster.path, self._helpers, script, opts=options)

    def _taints(self, group: Group) -> list[Taint]:
        reserved = group.role == CONTROL and not self._cluster.run_workloads
        taints = [*([_CONTROL_TAINT] if reserved else []), *group.settings.taints]
        return list({(taint.key, taint.effect): taint for taint in taints}.values())

    def _enlist(self, group: Group) -> list[Resource]:
        """etcd changes by one member at a time, so each control node waits for those before it."""
        leaves: list[Resource] = []
        joins: list[Resource] = []
        for machine in group.in_order:
            chained = group.role == CONTROL
            # The leave comes first, so that a node whose join failed half-way is still removed.
            leaves.append(self._leave(group, machine, [self._networked, *(leaves if chained else [])]))
            joins.append(self._join(group, machine, [leaves[-1], *(joins if chained else [])]))
            group.joined[machine.name] = joins[-1]
        client = Client(self._helpers, self._script(), [self._networked])
        client.relabel(self._cluster.name, group, list(group.hosts), marks(group, self._taints(group)))
        return joins

    def _join(self, group: Group, machine: Machine, after: Sequence[Resource]) -> Resource:
        control = group.role == CONTROL
        script = self._script(
            *("member", "marks", *(["etcd"] if control else []), "join"),
            NODE=machine.name,
            ADDRESS=machine.address,
            IS_CONTROL=control,
            STAYING=[host.name for host in self._control.reachable(machine.name)],
            ENDPOINT=self._configs.endpoint,
            CONFIG=self._configs.joining(machine, self._taints(group), control=control),
            APPLIED=self._aspects.wanted[control],
            AWAIT_READY=self._settings.cni.kind != "none",
            TIMEOUT=self._settings.ready_timeout_seconds,
            **marks(group, self._taints(group)),
        )
        return ClusterStep(
            f"{machine.resource_name}:join",
            machine.name,
            group.reachable(machine.name) if control else [*self._helpers, group.hosts[machine.name]],
            script,
            triggers=[machine.id],
            opts=ResourceOptions(parent=group.component, depends_on=list(after)),
        )

    def _leave(self, group: Group, machine: Machine, after: Sequence[Resource]) -> Resource:
        control = group.role == CONTROL
        script = self._script(
            *(["etcd"] if control else []),
            *("downtime", "leave"),
            NODE=machine.name,
            GROUP=group.name,
            LASTING=" ".join(machine.lasting_paths),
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
        # A control node's comes before the others are replaced, and gets them from the handover.
        hosts = [group.hosts[machine.name]] if control else self._helpers
        return Farewell(name, machine.name, hosts, script, triggers=[machine.id], opts=options)
