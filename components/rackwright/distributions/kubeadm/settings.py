"""The settings of the Kubeadm distribution."""

import ipaddress
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pulumi import Input
from pydantic import Field, ValidationInfo, field_validator, model_validator

from rackwright.config import Model
from rackwright.config.types import (
    ChartVersion,
    Cidr,
    Deferred,
    Document,
    Domain,
    Keyed,
    Line,
    Many,
    Positive,
    Text,
    Url,
    Word,
    YamlMapping,
    as_word,
    matching,
    overlap,
    unless_off,
)
from rackwright.distributions.kubeadm import schemas
from rackwright.distributions.kubeadm.containerd import ContainerdConfig
from rackwright.distributions.kubernetes.manifest import Manifest
from rackwright.distributions.kubernetes.security import SecurityArgs, SecuritySettings
from rackwright.distributions.kubernetes.versions import Release, Version, minor
from rackwright.model.traffic import InterfacePattern, TrafficSettings

_MANAGED_KEYS = {
    "kubernetesVersion": "version",
    "controlPlaneEndpoint": "the control plane's endpoint",
    "networking": "pod_cidr, service_cidr and service_domain",
}
"""The keys that `cluster_configuration` must not set, each with the setting to use instead."""
_KINDS = {
    "cluster_configuration": "ClusterConfiguration",
    "kubelet_configuration": "KubeletConfiguration",
    "kube_proxy_configuration": "KubeProxyConfiguration",
}
"""The settings that are merged into a document of kubeadm, each with that document's kind."""


_Flag = Annotated[
    Text, matching(r"[a-z][\w-]*", "Give a flag's name, such as max-pods", lambda v: v.lstrip("-"))
]
_CILIUM_CHART = "oci://quay.io/cilium/charts/cilium"
_FileName = Annotated[Text, matching(r"\w[\w.-]{0,99}", "Give a name without a folder, such as webhook.yaml")]
_Path = Annotated[
    Line, matching(r"(/(?!\.\.?(/|$))[^/]+)+", "Give a file's full path, such as /etc/audit.yaml")
]
_Section = Annotated[Text, matching(r'[A-Za-z]+( "[\w-]+")?', "Give a section, such as LoadBalancer")]


class Cni(Model):
    """The cluster's network plugin. A bare word is short for `kind`."""

    kind: Word[Literal["flannel", "cilium", "manifests", "existing", "none"]] = "flannel"
    """Which CNI to install: `flannel`, `cilium`, your own `manifests`, or `none`. With `none`, no step waits
    for nodes to become ready. Giving `manifests` selects that kind. `existing` keeps an adopted cluster's.
    """
    version: ChartVersion | None = None
    """Cilium's version. A cluster keeps the default that it was created with, which is now 1.20.5."""
    chart: Annotated[Text, matching(r"oci://[\w.:/-]+", "Give oci://REGISTRY/PATH")] = _CILIUM_CHART
    """Where this machine's `helm` gets Cilium's chart."""
    values: YamlMapping = Field(default_factory=dict)
    """Values for Cilium's chart, which win over Rackwright's, as a mapping or `{file: path}`."""
    manifests: Many[Deferred[Manifest]] = ()
    """The manifests of your own CNI, each as YAML text or `{file: path}`."""
    traffic: Many[TrafficSettings] = ()
    """The traffic that your own CNI sends between nodes, which by default is all. For Cilium, the traffic
    that your `values` add to its VXLAN.
    """
    routed: bool = False
    """Whether your own CNI sends packets between nodes with a pod's address, without encapsulation."""
    interfaces: Many[InterfacePattern] = ()
    """The network interfaces through which pods reach a node, in addition to those of the well-known CNIs. A
    final `*` matches any ending.
    """

    @classmethod
    def expand(cls, data: Any) -> Any:
        if isinstance(data, str):
            return {"kind": data}
        return {"kind": "manifests", **data} if isinstance(data, Mapping) and "manifests" in data else data

    @property
    def is_ours(self) -> bool:
        """Whether Rackwright configures this CNI. Both such kinds use VXLAN and each node's `podCIDR`."""
        return self.kind in ("flannel", "cilium")

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if (self.kind == "manifests") != bool(self.manifests):
            raise ValueError("Give manifests, or a kind of flannel, cilium or none")
        if self.kind == "flannel" and (self.traffic or self.routed or self.interfaces):
            raise ValueError("Leave out traffic, routed and interfaces: they are for a CNI of your own")
        if self.kind != "cilium" and self.chosen("version", "chart", "values"):
            raise ValueError("Leave out version, chart and values, or add kind: cilium")
        return self


class CloudController(Model):
    """The OpenStack cloud controller. `true` turns it on with the defaults."""

    version: Release | None = None
    """The version of the OpenStack controllers. By default it follows the cluster's minor release of
    Kubernetes, up to the newest that Rackwright knows.
    """
    cinder: bool = False
    """Whether to install the Cinder CSI driver and a default StorageClass."""
    config: Keyed[_Section, Keyed[_Flag, Deferred[Line]]] = Field(default_factory=dict)
    """Additional options for cloud.conf, by section. They override Rackwright's."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {} if as_word(data) is True else data


class KubeadmSettings(SecuritySettings):
    """The settings of `Kubeadm`."""

    version: Deferred[Version] | None = None
    """The Kubernetes version, 1.31 or later. Raising it upgrades the cluster, by at most one minor release.
    Without it, a new cluster gets Rackwright's default version, and keeps it when that default changes.
    """
    pod_cidr: Cidr = "10.244.0.0/16"
    """The CIDR for pods, from /8 to /22. Each node takes a /24. It cannot change once the cluster exists."""
    service_cidr: Cidr = "10.96.0.0/12"
    """The CIDR for Services, from /12 to /28. It cannot change once the cluster exists."""
    service_domain: Domain = "cluster.local"
    """The DNS domain of Services. It cannot change once the cluster exists."""
    api_names: Many[Deferred[Domain]] = ()
    """Additional DNS names and addresses for the API server's certificate."""
    cni: Cni = Cni()
    """The network plugin, which is flannel by default. A cluster cannot switch to or from flannel or
    Cilium, except once from `existing`.
    """
    cloud_controller: CloudController | None = None
    """Installs the OpenStack cloud controller. Give `true` or its settings. It cannot be turned on or off
    once the cluster exists.
    """
    cluster_configuration: YamlMapping = Field(default_factory=dict)
    """Keys to merge into kubeadm's ClusterConfiguration. They must not include `kubernetesVersion`,
    `controlPlaneEndpoint`, `networking`, `certificatesDir` or `etcd.external`.
    """
    kubelet_configuration: YamlMapping = Field(default_factory=dict)
    """Keys to merge into the KubeletConfiguration. A change drains each node and restarts its kubelet."""
    kube_proxy_configuration: YamlMapping = Field(default_factory=dict)
    """Keys to merge into the KubeProxyConfiguration."""
    kubelet_args: Keyed[_Flag, Deferred[Line]] = Field(default_factory=dict)
    """Additional kubelet flags, by name. A change drains each node and restarts its kubelet."""
    containerd_configuration: ContainerdConfig = Field(default_factory=dict)
    """A mapping or TOML text to merge into containerd's configuration. It is read as version 2 of the format,
    unless it says `version = 3` or `4`. A change restarts containerd on all nodes at once.
    """
    ignore_preflight_errors: Many[Line] = ()
    """The names of kubeadm's preflight checks whose errors are ignored."""
    kubernetes_repository: Url = "https://pkgs.k8s.io"
    """The URL of the repository of Kubernetes packages. A mirror must have the same layout as the default."""
    containerd_repository: Url = "https://download.docker.com/linux"
    """The URL of the repository of `containerd.io`. A mirror must have the same layout as the default."""
    containerd_package: Literal["containerd.io", "containerd"] = "containerd.io"
    """The package to install on a host that has no containerd: `containerd.io` from `containerd_repository`,
    or the operating system's own `containerd`.
    """
    ready_timeout_seconds: Positive = 600
    """How long to wait for a node to become ready, in seconds."""
    drain_timeout_seconds: Positive = 300
    """How long to wait for a node to drain, in seconds."""
    updates: Line | None = None
    """Set this to a value that you have not used before, such as a date, to have each node drained, its
    packages updated and the node rebooted. Kubernetes stays at `version`.
    """
    renew_certificates: Line | None = None
    """Set this to a value that you have not used before to renew the control plane's certificates and the
    `kubeconfig` output.
    """
    rotate_encryption_key: Line | None = None
    """Set this to a value that you have not used before to encrypt all Secrets with a new key."""
    control_plane_files: Keyed[_FileName, Deferred[Document]] = Field(default_factory=dict)
    """Files for the control plane's programs, by name, each as text or `{file: path}`. They are put in
    `/etc/kubernetes/rackwright/files`. A change restarts the programs that read the file.
    """
    shared_files: Many[_Path] = ()
    """The paths of files that you keep on the control nodes yourself. A new control node gets them from a
    running one, and backups include them.
    """
    delete_volumes_on_destroy: bool = False
    """Whether `pulumi destroy` deletes the persistent volume claims. Each volume then follows its reclaim
    policy.
    """

    @field_validator("cloud_controller", mode="before")
    @classmethod
    def _false_is_none(cls, value: Any) -> Any:
        return unless_off(value)

    @field_validator("pod_cidr")
    @classmethod
    def _holds_nodes(cls, cidr: str) -> str:
        if not 8 <= ipaddress.ip_network(cidr).prefixlen <= 22:
            raise ValueError("Each node takes a /24 of it. Give a CIDR from /8 to /22")
        return cidr

    @field_validator("service_cidr")
    @classmethod
    def _holds_services(cls, cidr: str) -> str:
        if not 12 <= ipaddress.ip_network(cidr).prefixlen <= 28:
            raise ValueError("Give a CIDR from /12 to /28")
        return cidr

    @field_validator("cluster_configuration")
    @classmethod
    def _refuse_managed_keys(cls, config: dict[str, Any]) -> dict[str, Any]:
        for key, setting in _MANAGED_KEYS.items():
            if config.get(key) is not None:
                raise ValueError(f"Remove {key}, and set {setting}")
        etcd = config.get("etcd")
        if config.get("certificatesDir") or (isinstance(etcd, Mapping) and etcd.get("external")):
            raise ValueError("Remove certificatesDir and etcd.external: neither is supported")
        return config

    @field_validator(*_KINDS)
    @classmethod
    def _fits_the_schema(cls, document: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        version = info.data.get("version")
        is_newer = isinstance(version, str) and minor(version) > schemas.NEWEST_KNOWN_MINOR
        return schemas.checked(document, _KINDS[str(info.field_name)], is_newer=is_newer)

    @field_validator("kubelet_args")
    @classmethod
    def _refuse_identity_flags(cls, flags: dict[str, Any]) -> dict[str, Any]:
        if taken := flags.keys() & {"node-labels", "node-ip", "hostname-override", "register-with-taints"}:
            raise ValueError(f"Remove {', '.join(sorted(taken))}: these come from a node's pool")
        return flags

    @model_validator(mode="after")
    def _refuse_overlap(self) -> Self:
        if overlap(self.pod_cidr, self.service_cidr):
            raise ValueError(f"pod_cidr {self.pod_cidr} overlaps service_cidr {self.service_cidr}. Move one")
        return self

    @model_validator(mode="after")
    def _policy_needs_flannel(self) -> Self:
        if self.network_policy is not None and self.cni.kind != "flannel":
            raise ValueError("Leave out network_policy: any CNI but flannel decides that by itself")
        return self


class KubeadmArgs(SecurityArgs, total=False):
    """The keyword arguments of `Kubeadm`. `KubeadmSettings` describes them."""

    version: Input[str]
    pod_cidr: str
    service_cidr: str
    service_domain: str
    api_names: Sequence[Input[str]]
    cni: str | Cni | Mapping[str, Any]
    cloud_controller: bool | CloudController | Mapping[str, Any]
    cluster_configuration: Mapping[str, Any] | str | Path
    kubelet_configuration: Mapping[str, Any] | str | Path
    kube_proxy_configuration: Mapping[str, Any] | str | Path
    kubelet_args: Mapping[str, Input[str]]
    containerd_configuration: Mapping[str, Any] | str | Path
    ignore_preflight_errors: Sequence[str]
    kubernetes_repository: str
    containerd_repository: str
    containerd_package: Literal["containerd.io", "containerd"]
    ready_timeout_seconds: int
    drain_timeout_seconds: int
    updates: str
    renew_certificates: str
    rotate_encryption_key: str
    control_plane_files: Mapping[str, Input[str] | Path]
    shared_files: Sequence[str]
    delete_volumes_on_destroy: bool
