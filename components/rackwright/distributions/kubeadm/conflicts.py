"""Refuses settings for kubeadm, the kubelet and containerd that undo something that the cluster needs."""

from collections.abc import Iterator, Mapping
from typing import Any

import pulumi

from rackwright.config.errors import report_if_new
from rackwright.distributions.base import Cluster
from rackwright.distributions.kubeadm import containerd
from rackwright.distributions.kubeadm.configs import SOCKET
from rackwright.distributions.kubeadm.flags import flags_of
from rackwright.distributions.kubeadm.safeguards import is_new
from rackwright.distributions.kubeadm.settings import KubeadmSettings
from rackwright.distributions.kubernetes.ports import API_PORT

_Needed = Mapping[str, tuple[Any, str]]
"""By key, the only value that works, and the reason. With the value None, the key must be left out."""

_FIREWALLS = "the firewalls open only that port"
_KUBEADM = "kubeadm depends on it"


def _differing(section: str, given: Mapping[str, Any], needed: _Needed) -> Iterator[tuple[str, str]]:
    for key, (value, reason) in needed.items():
        own = given.get(key)
        if isinstance(own, str | int) and own != "" and str(own).lower() != str(value).lower():
            must = "it cannot be set" if value is None else f"it must be {str(value).lower()}"
            yield f"{section}.{key}", f"{must}, because {reason}. Leave it out"


def _kubelet(settings: KubeadmSettings) -> Iterator[tuple[str, str]]:
    shared = {
        ("clusterDomain", "cluster-domain"): (settings.service_domain, "service_domain says so"),
        ("containerRuntimeEndpoint", "container-runtime-endpoint"): (SOCKET, "the nodes run containerd"),
        ("port", "port"): (10250, _FIREWALLS),
        ("registerNode", "register-node"): (True, _KUBEADM),
        ("staticPodPath", "pod-manifest-path"): ("/etc/kubernetes/manifests", _KUBEADM),
    }
    fields = {field: needed for (field, _), needed in shared.items()}
    flags: dict[str, tuple[Any, str]] = {flag: needed for (_, flag), needed in shared.items()}
    flags |= {"config": ("/var/lib/kubelet/config.yaml", _KUBEADM)}
    flags |= {"kubeconfig": ("/etc/kubernetes/kubelet.conf", _KUBEADM)}
    if settings.cloud_controller:
        flags |= {"cloud-provider": ("external", "cloud_controller is on")}
        flags |= {"provider-id": (None, "each node has its own")}
    if settings.has_serving_certificates:
        fields |= {"serverTLSBootstrap": (True, "kubelet_serving_certificates is on")}
    yield from _differing("kubelet_configuration", settings.kubelet_configuration, fields)
    yield from _differing("kubelet_args", settings.kubelet_args, flags)


def _control_plane(settings: KubeadmSettings) -> Iterator[tuple[str, str]]:
    services = {"service-cluster-ip-range": (settings.service_cidr, "service_cidr says so")}
    pods = (settings.pod_cidr, "pod_cidr says so")
    needed: dict[str, dict[str, tuple[Any, str]]] = {
        "apiServer": {
            "advertise-address": (None, "each control node has its own"),
            "secure-port": (API_PORT, _FIREWALLS),
            **services,
        },
        "controllerManager": {"cluster-cidr": pods, **services},
    }
    if settings.cni.is_ours:
        needed["controllerManager"]["allocate-node-cidrs"] = (
            True,
            f"{settings.cni.kind} takes each node's subnet from there",
        )
    for program, flags in needed.items():
        given = flags_of(settings.cluster_configuration.get(program))
        yield from _differing(f"cluster_configuration.{program}.extraArgs", given, flags)
    yield from _differing(
        "kube_proxy_configuration", settings.kube_proxy_configuration, {"clusterCIDR": pods}
    )


def _containerd(settings: KubeadmSettings, cluster: Cluster) -> Iterator[tuple[str, str]]:
    config, kubelet = settings.containerd_configuration, settings.kubelet_configuration
    driver = settings.kubelet_args.get("cgroup-driver") or kubelet.get("cgroupDriver") or "systemd"
    if isinstance(driver, str) and (driver == "systemd") != containerd.uses_systemd_cgroups(config):
        yield (
            "containerd_configuration" if driver == "systemd" else "kubelet_configuration.cgroupDriver",
            "containerd and the kubelet would use different cgroup drivers, and pods would keep restarting. "
            "Leave out SystemdCgroup and cgroupDriver",
        )
    folders = containerd.registry_of(config).get("config_path")
    if cluster.site.registry_mirrors and folders is not None and containerd.MIRRORS_FOLDER not in folders:
        yield "containerd_configuration", "its config_path turns site.registry_mirrors off. Leave it out"


def refuse_conflicts(settings: KubeadmSettings, cluster: Cluster) -> None:
    """Refuse each such setting for a new cluster, and warn about it for one that runs."""
    for setting, message in *_kubelet(settings), *_control_plane(settings), *_containerd(settings, cluster):
        report_if_new(is_new(cluster), f"{cluster.path}.distribution.{setting}", message)
    if settings.kubelet_configuration.get("serverTLSBootstrap") and not settings.has_serving_certificates:
        pulumi.log.warn(
            f"{cluster.path}.distribution.kubelet_configuration.serverTLSBootstrap: kubectl logs, backups "
            "and the removal of control nodes fail until someone approves each kubelet's request. "
            "Set kubelet_serving_certificates to true instead, unless you run an approver of your own."
        )
