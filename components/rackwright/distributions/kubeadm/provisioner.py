"""Declares the steps of a kubeadm cluster as a whole, and their order."""

from collections.abc import Mapping, Sequence
from typing import Any

from pulumi import Output, Resource, ResourceOptions

from rackwright.distributions import meanings
from rackwright.distributions.base import BootstrapResult, Cluster, Provisioner, describe_machine
from rackwright.distributions.kubeadm import addons, adoption, cilium, preparation, security_steps
from rackwright.distributions.kubeadm.config_hashes import ConfigHashes
from rackwright.distributions.kubeadm.configs import Configs, to_yaml
from rackwright.distributions.kubeadm.conflicts import refuse_conflicts
from rackwright.distributions.kubeadm.node_steps import NodeSteps
from rackwright.distributions.kubeadm.safeguards import Safeguards
from rackwright.distributions.kubeadm.security import Security
from rackwright.distributions.kubeadm.settings import KubeadmSettings
from rackwright.distributions.kubeadm.versions import Versions
from rackwright.distributions.kubernetes.client import Client
from rackwright.distributions.kubernetes.kubeconfig import repointed
from rackwright.distributions.kubernetes.role_bindings import bind_groups
from rackwright.model.outputs import gather
from rackwright.model.traffic import CONTROL
from rackwright.nodes.group import Group
from rackwright.remote import Host, Script
from rackwright.remote.controller_step import ControllerDeleteStep, ControllerStep, Request
from rackwright.remote.meaning import Meaning
from rackwright.state.history import digest
from rackwright.state.previous import previous_state
from rackwright_controller.library import kubeadm_scripts


def _kubeconfig_triggers(first_version: str, version: str, renewal: str | None) -> list[Any]:
    """Return the triggers that fetch the kubeconfig again after an upgrade or a certificate renewal."""
    if version == first_version and not renewal:
        return []
    return [version, renewal or ""]


class KubeadmProvisioner(Provisioner):
    """Bootstraps a cluster with kubeadm, joins and removes its nodes, and applies changed settings."""

    backup_scripts = tuple(kubeadm_scripts("api", "etcd", "backup"))
    probe_kind = "kubeadm"
    _control: Group
    _nodes: NodeSteps
    _addons_step: Resource
    """The step that applies the CNI and the other add-ons. Every join waits for it."""

    def __init__(self, settings: KubeadmSettings, cluster: Cluster) -> None:
        self._settings, self._cluster = settings, cluster
        refuse_conflicts(settings, cluster)
        self._versions = Versions(settings, cluster)
        self._version = self._versions.wanted
        self._safeguards = Safeguards(settings, cluster)
        self._security = Security(settings, cluster, self._safeguards)
        self.security = settings
        additions = {"encryption keys": self._safeguards.has_key_file, "shared files": settings.shared_files}
        self.backup_additions = [name for name, is_needed in additions.items() if is_needed]
        self._is_adopted = cluster.adoption.is_adopted
        adoption.refuse_misfits(settings, cluster, self._security.tracked())
        self._configs = Configs(settings, cluster, self._version, self._security)
        self._config_hashes = ConfigHashes(settings, cluster, self._version, self._security.tracked())

    def preparation(self, role: str) -> list[Script]:
        return preparation.scripts(
            self._settings, self._cluster, self._version, self._configs.images(), control=role == CONTROL
        )

    def _cluster_step(
        self, name: str, hosts: Sequence[Host], request: Request, after: Sequence[Resource], **others: Any
    ) -> ControllerStep:
        """Declare a step that belongs to the whole cluster, rather than to a group or a node."""
        cluster = self._cluster
        options = ResourceOptions(parent=cluster.component, depends_on=after)
        return ControllerStep(f"{cluster.name}:{name}", cluster.path, hosts, request, opts=options, **others)

    def preflight(self, control_nodes: Sequence[str]) -> Request:
        arguments = {"control_plane": self._cluster.path, "control_nodes": control_nodes}
        return Request("kubeadm.preflight", {**arguments, "version": self._version})

    def form(self, groups: Mapping[str, Group], after: Sequence[Resource]) -> BootstrapResult:
        settings, control = self._settings, groups[CONTROL]
        self._control = control
        self._nodes = NodeSteps(
            settings,
            self._cluster,
            control,
            version=self._version,
            configs=self._configs,
            config_hashes=self._config_hashes,
            security=self._security,
        )
        bootstrapped = self._bootstrap([*after, *self._safeguards.remember_first()])
        # A node must not be newer than the control plane, so the control plane is upgraded before any join.
        converged = self._nodes.converge(control, control.reachable(), [bootstrapped])
        self._versions.note_reached(converged)
        self._addons_step = self._addons(self._before_addons(converged))
        joins = self._add_nodes(control)
        self._secure(self._safeguards.remember(converged))
        self._teardown(joins)
        renewals: Output[list[Any]] = gather(
            [self._versions.first, self._version, settings.renew_certificates]
        ).apply(lambda known: _kubeconfig_triggers(*known))
        request = self._nodes.request("kubeadm.kubeconfig")
        admin = self._cluster_step(
            "kubeconfig",
            self._nodes.control_hosts,
            request,
            joins,
            secret_result=True,
            triggers=renewals,
            meaning=meanings.KUBECONFIG,
        )

        path = f"{self._cluster.path}.distribution"
        fixed = {
            "pod_cidr": settings.pod_cidr,
            "service_cidr": settings.service_cidr,
            "service_domain": settings.service_domain,
            "cluster_configuration.etcd.local.dataDir": self._configs.etcd_folder,
            "cni": settings.cni.kind if settings.cni.is_ours else "your own",
            "cloud_controller": "on" if settings.cloud_controller else "off",
        }
        if self._is_adopted:
            del fixed["cni"]
        return BootstrapResult(
            resource=bootstrapped,
            fixed={f"{path}.{name}": value for name, value in fixed.items()},
            kubeconfig=repointed(
                admin.stdout, self._cluster.endpoint.public, self._cluster.listeners[0].port
            ),
        )

    def add_pool(self, pool: Group) -> None:
        joins = self._add_nodes(pool)
        self._nodes.converge(
            pool, [*self._nodes.control_hosts, *pool.hosts.values()], [self._addons_step, *joins]
        )

    def _add_nodes(self, group: Group) -> list[Resource]:
        """Declare the steps of a group's nodes, and return the joins."""
        joins, labelled = self._nodes.add_nodes(group, self._addons_step)
        self.placement_steps = [*self.placement_steps, labelled]
        return joins

    def client(self) -> Client:
        script = Script.packaged(
            *("distributions/kubeadm/scripts/api.sh", "distributions/kubernetes/scripts/helper.sh"),
            HANDOVER=self._cluster.handover,
            CONTROL_PLANE=self._cluster.path,
            CONTROL=list(self._control.hosts),
        )
        return Client(self._nodes.control_hosts, script, list(self._control.joined.values()))

    def _before_addons(self, after: Resource) -> Resource:
        """Declare the CNI's steps that apply no manifest, and return the last of them, or else `after`."""
        if self._is_adopted:
            after = adoption.retire_cni(self._settings, self._cluster, self._control, after)
        if self._settings.cni.kind == "cilium":
            after = cilium.install(self._settings, self._cluster, self._control, after)
        return after

    def _secure(self, after: list[Resource]) -> None:
        """Declare the security settings' steps that work through the API. Call it after the joins."""
        settings, name, admin = self._settings, self._cluster.name, self._cluster.admin(self._control)
        if self._safeguards.has_key_file:
            security_steps.encrypt_secrets(admin, name, settings, self._safeguards, after)
        if self._safeguards.enforces_policy:
            security_steps.enforce_network_policy(admin, name, settings, self._version)
        bind_groups(admin, name, settings.oidc)

    def _bootstrap(self, after: Sequence[Resource]) -> Resource:
        """Declare the step that bootstraps the cluster on the first control node.

        Only a restore runs it again, so that replacing the first node never bootstraps a second cluster.
        """
        control, backups = self._control, self._cluster.backups
        first = control.machines[0]
        request = self._nodes.request(
            "kubeadm.found",
            # The step does not run while control nodes are replaced, and must not wait for their machines.
            config="" if control.pending else self._configs.init_config(first, self._nodes.taints(control)),
            applied=self._config_hashes.wanted[True],
            snapshot=backups.snapshot if backups else "",
            backup_program=self._nodes.backup_program,
            address=first.address,
            etcd_folder=self._configs.etcd_folder,
            version=self._version,
            **self._nodes.security_arguments(control, []),
        )
        meaning = meanings.BOOTSTRAP
        if self._cluster.adoption.is_due:
            request, meaning = self._adoption_request(), Meaning(create="takes the running cluster over")
        triggers = backups.restore_triggers if backups else []
        return self._cluster_step(
            "found", control.reachable(), request, after, triggers=triggers, meaning=meaning
        )

    def _adoption_request(self) -> Request:
        return self._nodes.request(
            "adoption.adopt",
            machines=[describe_machine(self._control, each) for each in self._control.machines],
            endpoint=self._configs.endpoint,
            settings=adoption.declared_settings(self._settings),
            documents=to_yaml(self._configs.shared()),
            applied=self._config_hashes.wanted[True],
        )

    def _addons(self, after: Resource) -> Resource:
        """Declare the steps that apply the manifests of the CNI and the OpenStack controllers."""
        settings, cluster = self._settings, self._cluster
        controller = settings.cloud_controller
        derived = addons.derived_settings(controller, cluster, self._version) if controller else {}
        request = self._nodes.request(
            "kubeadm.addons",
            manifests=addons.manifests(settings, cluster, self._version, derived),
            has_cloud_controller=controller is not None,
            has_cinder=bool(controller and controller.cinder),
        )
        inputs = digest([settings.chosen("cni", "cloud_controller"), dict(cluster.cloud_api)])

        def with_version(known: Sequence[str]) -> str:
            """Add the version after an upgrade, because the OpenStack controllers follow it."""
            inputs_digest, first_version, version = known
            if controller and version != first_version:
                return f"{inputs_digest} {version}"
            return inputs_digest

        trigger = gather([inputs, self._versions.first, self._version]).apply(with_version)
        meaning = Meaning(again="applies the CNI and the cloud controller")
        hosts = self._control.reachable()
        step = self._cluster_step("addons", hosts, request, [after], triggers=[trigger], meaning=meaning)
        # A step of its own, because an upgrade of the library may change these, and must replace nothing.
        is_installed_with_them = derived == addons.settings_at_install(cluster, derived)
        if is_installed_with_them and not previous_state().has_step(f"{cluster.name}:addons:cloud"):
            return step
        adapts = "restarts the cloud controller with the settings that this cloud needs"
        meaning = Meaning(create=adapts, again=adapts)
        return self._cluster_step(
            "addons:cloud", hosts, request, [step], triggers=[digest(derived)], meaning=meaning
        )

    def _teardown(self, after: Sequence[Resource]) -> None:
        """Declare the step that deletes the cluster's load balancers and, if asked, volumes on destroy."""
        settings, cluster = self._settings, self._cluster
        request = self._nodes.request(
            "kubernetes.teardown",
            has_cloud_controller=settings.cloud_controller is not None,
            delete_volumes=settings.delete_volumes_on_destroy,
            timeout_seconds=settings.drain_timeout_seconds,
            **self._nodes.if_adopted(is_adopted=True),
        )
        options = ResourceOptions(parent=cluster.component, depends_on=after)
        ControllerDeleteStep(
            f"{cluster.name}:teardown",
            cluster.path,
            self._nodes.control_hosts,
            request,
            meaning=meanings.LETTING_GO if self._is_adopted else meanings.TEARDOWN,
            opts=options,
        )
