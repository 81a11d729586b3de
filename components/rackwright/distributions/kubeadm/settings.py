"""The settings of the Kubeadm distribution."""

import ipaddress
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypedDict

from pulumi import Input
from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from rackwright.config import Model
from rackwright.config.documents import load_yaml
from rackwright.config.types import (
    Cidr,
    Deferred,
    Document,
    Domain,
    Line,
    Many,
    Positive,
    Text,
    Url,
    Word,
    YamlMapping,
    as_word,
    inline,
    matching,
    overlap,
)
from rackwright.distributions.kubernetes.versions import Release, Version
from rackwright.model.traffic import InterfacePattern, TrafficSettings

_OURS = {
    "kubernetesVersion": "version",
    "controlPlaneEndpoint": "the control plane's endpoint",
    "networking": "pod_cidr, service_cidr and service_domain",
}


_Flag = Annotated[
    Text, matching(r"[a-z][\w-]*", "Give a flag's name, such as max-pods", lambda v: v.lstrip("-"))
]
_Section = Annotated[Text, matching(r'[A-Za-z]+( "[\w-]+")?', "Give a section, such as LoadBalancer")]


def _toml_mapping(value: Any) -> Any:
    return tomllib.loads(value) if isinstance(value := inline(value), str) else value


def _objects(text: str) -> str:
    documents = load_yaml(text)
    if not documents or not all(isinstance(each, dict) and "kind" in each for each in documents):
        raise ValueError("Give Kubernetes objects as YAML, or {file: path}")
    return text


class Cni(Model):
    kind: Word[Literal["flannel", "manifests", "none"]] = "flannel"
    manifests: Many[Deferred[Annotated[Document, AfterValidator(_objects)]]] = ()
    traffic: Many[TrafficSettings] = ()
    """What a CNI of the user's sends between nodes. By default everything may pass."""
    routed: bool = False
    """Whether packets leave a node with a pod's own address."""
    interfaces: Many[InterfacePattern] = ()
    """Those through which pods reach a node, beside the well-known CNIs'. A final `*` matches any ending."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        if isinstance(data, str):
            return {"kind": data}
        return {"kind": "manifests", **data} if isinstance(data, Mapping) and "manifests" in data else data

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if (self.kind == "manifests") != bool(self.manifests):
            raise ValueError("Give manifests, or a kind of flannel or none")
        if self.kind == "flannel" and (self.traffic or self.routed or self.interfaces):
            raise ValueError("Leave out traffic, routed and interfaces: they are for a CNI of your own")
        return self


class CloudController(Model):
    version: Release | None = None
    """By default the release for this Kubernetes."""
    cinder: bool = False
    """Adds the Cinder CSI driver and a default StorageClass."""
    config: dict[_Section, dict[_Flag, Deferred[Line]]] = Field(default_factory=dict)
    """More for cloud.conf, by section."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {} if as_word(data) is True else data


class KubeadmSettings(Model):
    version: Deferred[Version] | None = None
    """Of Kubernetes. A cluster that took the default keeps it."""
    pod_cidr: Cidr = "10.244.0.0/16"
    service_cidr: Cidr = "10.96.0.0/12"
    service_domain: Domain = "cluster.local"
    api_names: Many[Deferred[Domain]] = ()
    """More names and addresses for the API's certificate."""
    cni: Cni = Cni()
    cloud_controller: CloudController | None = None
    """That of OpenStack."""
    cluster_configuration: YamlMapping = Field(default_factory=dict)
    """Merged into kubeadm's."""
    kubelet_configuration: YamlMapping = Field(default_factory=dict)
    """Merged into kubeadm's."""
    kube_proxy_configuration: YamlMapping = Field(default_factory=dict)
    """Merged into kubeadm's."""
    kubelet_args: dict[_Flag, Deferred[Line]] = Field(default_factory=dict)
    """Flags, by name."""
    containerd_configuration: Annotated[dict[str, Any], BeforeValidator(_toml_mapping)] = Field(
        default_factory=dict
    )
    """A mapping or TOML, merged into ours."""
    ignore_preflight_errors: Many[Line] = ()
    kubernetes_repository: Url = "https://pkgs.k8s.io"
    containerd_repository: Url = "https://download.docker.com/linux"
    containerd_package: Literal["containerd.io", "containerd"] = "containerd.io"
    """The second is the operating system's own."""
    ready_timeout_seconds: Positive = 600
    drain_timeout_seconds: Positive = 300
    updates: Line | None = None
    """A new word here, such as a date, has each node update its packages and reboot."""
    renew_certificates: Line | None = None
    """A new word here renews those of the control plane."""
    delete_volumes_on_destroy: bool = False
    """Whether `destroy` deletes the persistent volume claims."""

    @field_validator("cloud_controller", mode="before")
    @classmethod
    def _off(cls, value: Any) -> Any:
        return None if as_word(value) is False else value

    @field_validator("pod_cidr")
    @classmethod
    def _holds_nodes(cls, cidr: str) -> str:
        if not 8 <= ipaddress.ip_network(cidr).prefixlen <= 22:
            raise ValueError("Each node takes a /24 of it. Give a range from /8 to /22")
        return cidr

    @field_validator("service_cidr")
    @classmethod
    def _holds_services(cls, cidr: str) -> str:
        if not 12 <= ipaddress.ip_network(cidr).prefixlen <= 28:
            raise ValueError("Give a range from /12 to /28")
        return cidr

    @field_validator("cluster_configuration")
    @classmethod
    def _leaves_ours(cls, config: dict[str, Any]) -> dict[str, Any]:
        for key, setting in _OURS.items():
            if key in config:
                raise ValueError(f"Remove {key}, and set {setting}")
        if "certificatesDir" in config or "external" in (config.get("etcd") or {}):
            raise ValueError("Remove certificatesDir and etcd.external: neither is supported")
        return config

    @field_validator("kubelet_args")
    @classmethod
    def _leaves_identity(cls, flags: dict[str, Any]) -> dict[str, Any]:
        if taken := flags.keys() & {"node-labels", "node-ip", "hostname-override", "register-with-taints"}:
            raise ValueError(f"Remove {', '.join(sorted(taken))}: these come from a node's pool")
        return flags

    @model_validator(mode="after")
    def _apart(self) -> Self:
        if overlap(self.pod_cidr, self.service_cidr):
            raise ValueError(f"pod_cidr {self.pod_cidr} overlaps service_cidr {self.service_cidr}. Move one")
        return self


class KubeadmArgs(TypedDict, total=False):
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
    delete_volumes_on_destroy: bool
