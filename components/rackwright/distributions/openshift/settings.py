"""The settings of the OpenShift distribution."""

import ipaddress
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self, TypedDict

from pulumi import Input
from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from rackwright.clouds.installer.settings import Disk, KernelArgument
from rackwright.config import Model
from rackwright.config.types import (
    Cidr,
    Deferred,
    Domain,
    Line,
    Many,
    Positive,
    Text,
    Url,
    YamlMapping,
    inline,
    is_address,
    matching,
    overlap,
)

OVN_RANGES = ("100.64.0.0/16", "100.88.0.0/16")
"""OVN-Kubernetes uses these between its routers."""
_OLDEST = (4, 14)
_NO_ACCOUNT = '{"auths":{"fake":{"auth":"aWQ6cGFzcwo="}}}'
_OURS = {
    "baseDomain": "domain",
    "pullSecret": "pull_secret",
    "sshKey": "the cloud's ssh",
    "controlPlane": "the control plane",
    "compute": "pools",
    "platform": "a cloud",
    "metadata": "domain",
}


def _one_line_of_json(value: Any) -> Any:
    """Pulumi reads a pasted one as a mapping, unless it is a secret."""
    try:
        found = json.loads(text) if isinstance(text := inline(value), str) else value
    except json.JSONDecodeError:
        found = None
    if not (isinstance(found, Mapping) and isinstance(found.get("auths"), Mapping) and found["auths"]):
        raise ValueError('Give the whole JSON, which starts with {"auths":')
    if not all(isinstance(each, Mapping) and each.get("auth") for each in found["auths"].values()):
        raise ValueError("Each registry in it needs its auth. Copy it anew")
    return json.dumps(found, separators=(",", ":"))


def _recent(version: str) -> str:
    if tuple(map(int, version.split(".")[:2])) < _OLDEST:
        raise ValueError("Use {}.{} or later".format(*_OLDEST))
    return version


_Version = Annotated[
    Text,
    matching(
        r"\d+\.\d+\.\d+(-[\w.-]+)?",
        "Give a full version, such as 4.20.2 or 4.21.0-okd-scos.0",
        lambda text: text.lower().removeprefix("v"),
    ),
    AfterValidator(_recent),
]


class OpenShiftSettings(Model):
    version: _Version
    """With `okd` in it, this is OKD."""
    domain: Domain
    """The cluster's name and its base domain, such as ocp.example.org."""
    pull_secret: Deferred[Annotated[str, BeforeValidator(_one_line_of_json)]] | None = None
    """OKD needs none."""
    cluster_manager_token: Deferred[Line] | None = None
    """In place of `pull_secret`."""
    sso_url: Url = "https://sso.redhat.com"
    cluster_manager_url: Url = "https://api.openshift.com"
    mirror: Url | None = None
    """A folder with one folder for each version, as on mirror.openshift.com."""
    checksum: Annotated[Text, matching(r"[0-9a-f]{64}", "Give a SHA-256 in hex", str.lower)] | None = None
    """That of the release's sha256sum.txt. By default the first one seen is kept."""
    coreos_mirror: Url | None = None
    """A folder that holds CoreOS's files for a network boot, under their own names."""
    pod_cidr: Cidr = "10.128.0.0/14"
    host_prefix: Annotated[int, Field(ge=16, le=28)] = 23
    """The size of each node's share of `pod_cidr`."""
    service_cidr: Cidr = "172.30.0.0/16"
    install_config: YamlMapping = Field(default_factory=dict)
    """More for install-config.yaml."""
    install_disk: Disk = "/dev/sda"
    """What a network boot wipes."""
    install_disks: dict[Text, Disk] = Field(default_factory=dict)
    """By node or pool, for those that differ."""
    kernel_arguments: Many[KernelArgument] = ()
    """For a network boot."""
    bootstrap: bool = True
    """False says that the cluster is installed: no bootstrap node is ever made."""
    ready_timeout_seconds: Positive = 3600
    drain_timeout_seconds: Positive = 600

    @field_validator("domain")
    @classmethod
    def _has_a_base(cls, domain: str) -> str:
        if "." not in domain or is_address(domain):
            raise ValueError("Give the cluster's name and its base domain, such as ocp.example.org")
        return domain

    @field_validator("install_config")
    @classmethod
    def _leaves_ours(cls, config: dict[str, Any]) -> dict[str, Any]:
        for key, setting in _OURS.items():
            if key in config:
                raise ValueError(f"Remove {key}: it comes from {setting}")
        if {"clusterNetwork", "serviceNetwork"} & set(config.get("networking") or ()):
            raise ValueError("Remove clusterNetwork and serviceNetwork, and set pod_cidr and service_cidr")
        return config

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        given = [self.pull_secret, self.cluster_manager_token].count(None)
        if given == 0 or (given == 2 and not self.is_okd):
            raise ValueError("Give pull_secret or cluster_manager_token, and not both")
        if self.release_url.startswith("http:") and not self.checksum:
            raise ValueError("Use an https mirror, or add the checksum of the release's sha256sum.txt")
        if self.host_prefix < ipaddress.ip_network(self.pod_cidr).prefixlen + 2:
            raise ValueError(f"pod_cidr {self.pod_cidr} holds fewer than four nodes of /{self.host_prefix}")
        for one, other in [(self.pod_cidr, self.service_cidr)] + [
            (own, taken) for own in (self.pod_cidr, self.service_cidr) for taken in OVN_RANGES
        ]:
            if overlap(one, other):
                raise ValueError(f"{one} overlaps {other}. Move it")
        return self

    @property
    def is_okd(self) -> bool:
        return "okd" in self.version

    @property
    def given_pull_secret(self) -> Input[str]:
        if self.pull_secret is None:
            return _NO_ACCOUNT if self.cluster_manager_token is None else ""
        return self.pull_secret

    @property
    def release_url(self) -> str:
        major = self.version.partition(".")[0]
        usual = f"https://mirror.openshift.com/pub/openshift-v{major}/x86_64/clients/ocp"
        if self.is_okd:
            usual = "https://github.com/okd-project/okd/releases/download"
        return f"{self.mirror or usual}/{self.version}"


class OpenShiftArgs(TypedDict, total=False):
    version: str
    domain: str
    pull_secret: Input[str] | Path
    cluster_manager_token: Input[str]
    sso_url: str
    cluster_manager_url: str
    mirror: str
    checksum: str
    coreos_mirror: str
    pod_cidr: str
    host_prefix: int
    service_cidr: str
    install_config: Mapping[str, Any] | str | Path
    install_disk: str
    install_disks: Mapping[str, str]
    kernel_arguments: Sequence[str]
    bootstrap: bool
    ready_timeout_seconds: int
    drain_timeout_seconds: int
