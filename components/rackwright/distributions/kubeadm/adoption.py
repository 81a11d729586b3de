"""What is special about a kubeadm cluster that others have built: its checks, its first step and its CNI."""

from collections.abc import Iterator, Mapping
from typing import Any

from pulumi import Resource, ResourceOptions

from rackwright.config import report
from rackwright.config.documents import as_json_data
from rackwright.distributions.base import Cluster
from rackwright.distributions.kubeadm.settings import KubeadmSettings
from rackwright.model.outputs import derive
from rackwright.model.traffic import CONTROL
from rackwright.nodes.group import Group
from rackwright.remote.controller_step import ControllerStep, Request
from rackwright.remote.meaning import Meaning
from rackwright.state import node_records
from rackwright.state.history import keep_fixed
from rackwright.state.previous import previous_state

_COMPARED = (
    *("pod_cidr", "service_cidr", "service_domain", "shared_files", "kubelet_args"),
    *("cluster_configuration", "kubelet_configuration", "kube_proxy_configuration"),
)
"""The settings that must match the running cluster when it is adopted."""
_AFTERWARDS = "adoption restarts nothing. Leave this out until the cluster is adopted"


def _records(cluster: Cluster) -> list[Mapping[str, Any]]:
    return [each for each in node_records.previous().values() if each.get("cluster") == cluster.name]


def _changes(settings: KubeadmSettings, cluster: Cluster, security: Mapping[str, Any]) -> Iterator[str]:
    """Yield the paths of the settings that would change the running nodes."""
    asked = {**security, **settings.chosen("api_names", "updates", "renew_certificates")}
    yield from (f"distribution.{name}" for name, value in asked.items() if value)
    if cluster.names:
        yield "dns"
    if cluster.backups and cluster.backups.restore:
        yield "restore"


def refuse_misfits(settings: KubeadmSettings, cluster: Cluster, security: Mapping[str, Any]) -> None:
    """Refuse what an adopted cluster cannot have, and `cni: existing` for any other.

    `security` is the result of `Security.tracked`.
    """
    path, adoption, keeps_cni = cluster.path, cluster.adoption, settings.cni.kind == "existing"
    if keeps_cni and not adoption.is_adopted:
        report(f"{path}.distribution.cni", "only an adopted cluster has a CNI already. Choose another kind")
    if not adoption.is_adopted:
        return
    if adoption.is_due:
        for setting in _changes(settings, cluster, security):
            report(f"{path}.{setting}", _AFTERWARDS)
        if not keeps_cni:
            report(
                f"{path}.distribution.cni", "the cluster has a CNI. Set this to existing until it is adopted"
            )
    if settings.delete_volumes_on_destroy:
        report(
            f"{path}.distribution.delete_volumes_on_destroy",
            "an adopted cluster outlives destroy. Leave it out",
        )
    endpoint = cluster.endpoint.internal
    for each in _records(cluster):
        if (
            each["role"] == CONTROL
            and each["address"] == endpoint
            and endpoint not in cluster.addresses.values()
        ):
            report(f"{path}.nodes", f"{each['name']} has the address of the cluster's endpoint. Keep it")


def declared_settings(settings: KubeadmSettings) -> Any:
    """Return the settings that the operation `adoption.adopt` compares with the running cluster."""
    declared = {name: getattr(settings, name) for name in _COMPARED} | {"version": settings.version}
    return derive(declared, as_json_data)


def has_own_cni(cluster: str) -> bool:
    """Return whether the cluster of this name is adopted, and its own CNI has not been retired."""
    state = previous_state()
    return bool(state.record(f"{cluster}:adopted")) and not state.has_step(f"{cluster}:cni")


def retire_cni(settings: KubeadmSettings, cluster: Cluster, control: Group, after: Resource) -> Resource:
    """Declare the step that makes way for a CNI of Rackwright's, if the user has asked for one.

    Return what the new CNI must wait for. From then on, the cluster cannot switch again.
    """
    name = f"{cluster.name}:cni"
    if not settings.cni.is_ours and not previous_state().has_step(name):
        return after
    records = _records(cluster)
    arguments = {
        "control_plane": cluster.path,
        "control_nodes": list(control.hosts),
        "nodes": [each["name"] for each in records],
    }
    step = ControllerStep(
        name,
        cluster.path,
        control.reachable(),
        Request("adoption.retire-cni", arguments, cluster.handover, [each["access"] for each in records]),
        meaning=Meaning(create="replaces the CNI, which cuts the running pods off", risky=["create"]),
        opts=ResourceOptions(parent=cluster.component, depends_on=[after]),
    )
    kind = {f"{cluster.path}.distribution.cni": settings.cni.kind}
    keep_fixed(f"{name}:fixed", kind, cluster.component, [step])
    return step
