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
    Keyed,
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
"""The CIDRs that OVN-Kubernetes uses between its routers."""
_OLDEST = (4, 14)
_NO_ACCOUNT = '{"auths":{"fake":{"auth":"aWQ6cGFzcwo="}}}'
"""A placeholder pull secret for OKD, which needs no account."""
_MANAGED_KEYS = {
    "baseDomain": "domain",
    "pullSecret": "pull_secret",
    "sshKey": "the cloud's ssh",
    "controlPlane": "the control plane",
    "compute": "pools",
    "platform": "a cloud",
    "metadata": "domain",
}
"""The keys that `install_config` must not set, each with where its value comes from."""


def _one_line_of_json(value: Any) -> Any:
    """Check a pull secret, and return it as one line of JSON.

    It may arrive as a mapping: Pulumi parses pasted JSON in a config, unless the value is a secret.
    """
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
    """The settings of `OpenShift`."""

    version: _Version
    """The release to install, 4.14 or later, such as `4.20.2`. One with `okd` in it, such as
    `4.21.0-okd-scos.0`, installs OKD. It cannot change afterwards: upgrade with `oc adm upgrade`.
    """
    domain: Domain
    """The cluster's name followed by its base domain, such as `ocp.example.org`. It cannot change once the
    cluster exists.
    """
    pull_secret: Deferred[Annotated[str, BeforeValidator(_one_line_of_json)]] | None = None
    """Your Red Hat pull secret, as JSON. OpenShift needs either this or `cluster_manager_token`, and OKD
    needs neither.
    """
    cluster_manager_token: Deferred[Line] | None = None
    """An offline token for Red Hat's OpenShift Cluster Manager, in place of `pull_secret`. It is used once,
    to fetch the pull secret.
    """
    sso_url: Url = "https://sso.redhat.com"
    """The URL of the single sign-on service that exchanges `cluster_manager_token` for an access token."""
    cluster_manager_url: Url = "https://api.openshift.com"
    """The URL of the Cluster Manager API, which gives the pull secret for `cluster_manager_token`."""
    mirror: Url | None = None
    """The URL from which the installer and `oc` are downloaded. It must have a folder for each version. The
    default is mirror.openshift.com, or GitHub for OKD.
    """
    checksum: Annotated[Text, matching(r"[0-9a-f]{64}", "Give a SHA-256 in hex", str.lower)] | None = None
    """The SHA-256 of the release's `sha256sum.txt`, in hex. By default the first one seen is pinned. A
    `mirror` without HTTPS requires it.
    """
    coreos_mirror: Url | None = None
    """The URL of a folder that holds CoreOS's kernel, initramfs and rootfs under their original file names,
    for a network boot. By default they come from the URLs that the installer names.
    """
    pod_cidr: Cidr = "10.128.0.0/14"
    """The CIDR for pods. It cannot change once the cluster exists."""
    host_prefix: Annotated[int, Field(ge=16, le=28)] = 23
    """The prefix length of each node's share of `pod_cidr`. It cannot change once the cluster exists."""
    service_cidr: Cidr = "172.30.0.0/16"
    """The CIDR for Services. It cannot change once the cluster exists."""
    install_config: YamlMapping = Field(default_factory=dict)
    """Additional keys for `install-config.yaml`, such as `imageDigestSources`. A change after the install
    only causes a warning.
    """
    install_disk: Disk | None = None
    """The disk that a network boot erases and installs CoreOS on. The default is the machine's only fixed
    disk. If it has several, nothing is installed.
    """
    install_disks: Keyed[Text, Disk] = Field(default_factory=dict)
    """Exceptions to `install_disk`, by the name of a node or a pool."""
    kernel_arguments: Many[KernelArgument] = ()
    """Additional kernel arguments for a network boot, such as `console=ttyS1,115200n8`."""
    bootstrap: bool = True
    """Set this to `false` to declare that the cluster is installed. No bootstrap node is then created, and a
    stack whose state has no finished bootstrap is refused.
    """
    ready_timeout_seconds: Positive = 3600
    """The time limit for each wait, in seconds: for the bootstrap, the install, a node's join or an operator.
    """
    drain_timeout_seconds: Positive = 600
    """How long to wait for a worker to drain, in seconds."""

    @field_validator("domain")
    @classmethod
    def _has_a_base(cls, domain: str) -> str:
        if "." not in domain or is_address(domain):
            raise ValueError("Give the cluster's name and its base domain, such as ocp.example.org")
        return domain

    @field_validator("install_config")
    @classmethod
    def _refuse_managed_keys(cls, config: dict[str, Any]) -> dict[str, Any]:
        for key, setting in _MANAGED_KEYS.items():
            if key in config:
                raise ValueError(f"Remove {key}: it comes from {setting}")
        if {"clusterNetwork", "serviceNetwork"} & set(config.get("networking") or ()):
            raise ValueError("Remove clusterNetwork and serviceNetwork, and set pod_cidr and service_cidr")
        return config

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        missing = [self.pull_secret, self.cluster_manager_token].count(None)
        if missing == 0 or (missing == 2 and not self.is_okd):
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
        """The pull secret for the installer, or "" if it must be fetched with `cluster_manager_token`."""
        if self.pull_secret is None:
            return _NO_ACCOUNT if self.cluster_manager_token is None else ""
        return self.pull_secret

    @property
    def release_url(self) -> str:
        """The URL of the folder with this release's installer, `oc` and checksums."""
        major = self.version.partition(".")[0]
        usual = f"https://mirror.openshift.com/pub/openshift-v{major}/x86_64/clients/ocp"
        if self.is_okd:
            usual = "https://github.com/okd-project/okd/releases/download"
        return f"{self.mirror or usual}/{self.version}"


class OpenShiftArgs(TypedDict, total=False):
    """The keyword arguments of `OpenShift`. `OpenShiftSettings` describes them."""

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
