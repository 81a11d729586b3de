"""The settings of the Kubespray distribution."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pulumi
from pulumi import Input
from pydantic import BeforeValidator, Field, field_validator, model_validator

from rackwright.config import Model
from rackwright.config.keys import Certificates
from rackwright.config.model import is_empty, spelling
from rackwright.config.types import (
    Cidr,
    Deferred,
    Domain,
    KeyedText,
    Line,
    Many,
    Positive,
    Text,
    Url,
    Word,
    matching,
    overlap,
)
from rackwright.distributions.kubernetes.security import SecurityArgs, SecuritySettings
from rackwright.distributions.kubernetes.versions import Version
from rackwright.distributions.kubespray import variable_files
from rackwright.model.traffic import InterfacePattern, TrafficSettings
from rackwright.nodes.membership import Variable

DEFAULT_REVISION = "v2.31.0"
_REMOVED_GATES = ("CSIMigration", "CSIMigrationOpenStack", "ExpandCSIVolumes")
_SETTING_OF_VARIABLE = {
    "kube_version": "version",
    "kube_pods_subnet": "pod_cidr",
    "kube_service_addresses": "service_cidr",
}
"""The Kubespray variables that have a setting of their own, each with that setting."""
_ApiPath = Annotated[
    Text, matching(r"(/[\w.-]+)+/", "Give a path, such as /api/v2/", lambda v: f"/{v.strip('/')}/")
]


def _with_scheme(value: Any) -> Any:
    return f"https://{value.strip()}" if isinstance(value, str) and "://" not in value else value


class Awx(Model):
    """The AWX server that runs the playbooks, and how to log in to it."""

    address: Annotated[Url, BeforeValidator(_with_scheme)]
    """The URL of AWX. Without a scheme, `https://` is assumed."""
    username: Deferred[Line]
    """The AWX user. It must be an administrator of the organization, and a superuser if you use secret
    variables or the cloud controller.
    """
    password: Deferred[Line]
    """The AWX user's password."""
    organization: Line = "Default"
    """The AWX organization in which Rackwright creates its objects."""
    login: Word[Literal["token", "basic"]] = "token"
    """How to authenticate. `token` creates a token for each run and revokes it afterwards, and `basic` uses
    basic authentication.
    """
    api_prefix: _ApiPath = "/api/v2/"
    """The path of the API. For Ansible Automation Platform, set `/api/controller/v2/`."""
    token_path: _ApiPath | None = None
    """The path at which tokens are created. The default is `tokens/` below `api_prefix`. For Ansible
    Automation Platform, set `/api/gateway/v1/tokens/`.
    """
    project: Line | None = None
    """The name of an existing AWX project that holds Kubespray. By default Rackwright creates one from
    `repository` and `revision`.
    """
    execution_environment: Line | None = None
    """The name of an AWX execution environment that has the Ansible version which Kubespray requires."""
    ca_certificates: Certificates | None = None
    """The CA certificates with which to verify AWX's TLS certificate."""


class Octavia(Model):
    """The networks of the load balancers that the cloud controller creates for Services."""

    vip_network_id: Deferred[Line] | None = None
    """The id of the network in which load balancers get their address. The default is the nodes' subnet."""
    floating_network_id: Deferred[Line] | None = None
    """The id of the network of the load balancers' floating IPs. The default is the cloud's external network.
    """


class KubespraySettings(SecuritySettings):
    """The settings of `Kubespray`."""

    version: Deferred[Version] | None = None
    """The Kubernetes version, 1.31 or later. The default is the newest that this revision of Kubespray
    supports. Raising it upgrades the cluster, by at most one minor release.
    """
    repository: Annotated[Text, matching(r"[\w/][!-~]*", "Give a git URL")] = (
        "https://github.com/kubernetes-sigs/kubespray.git"
    )
    """The URL of Kubespray's git repository."""
    revision: Annotated[Text, matching(r"\w[\w./-]*", "Give a tag or a whole commit id")] | None = None
    """The tag or full commit id of Kubespray to run. Without it, a new cluster gets Rackwright's default tag,
    and keeps it when that default changes.
    """
    pod_cidr: Cidr = "10.233.64.0/18"
    """The CIDR for pods. It cannot change once the cluster exists."""
    service_cidr: Cidr = "10.233.0.0/18"
    """The CIDR for Services. It cannot change once the cluster exists."""
    api_names: Many[Deferred[Domain]] = ()
    """Additional DNS names for the API server's certificate."""
    traffic: Many[TrafficSettings] = ()
    """The traffic that the network plugin sends between nodes. By default all traffic between nodes is
    allowed.
    """
    routed: bool | None = None
    """Whether the network plugin sends packets between nodes with a pod's address, without encapsulation. By
    default this is inferred from `variables`.
    """
    interfaces: Many[InterfacePattern] = ()
    """The network interfaces through which pods reach a node, in addition to those of the well-known CNIs. A
    final `*` matches any ending.
    """
    cloud_controller: bool = False
    """Whether to install the external OpenStack cloud controller."""
    cinder: bool | None = None
    """Whether to install the Cinder CSI driver, which needs `cloud_controller`. By default it is on whenever
    that is.
    """
    octavia: Octavia = Octavia()
    """The networks of the load balancers that are created for Services. It needs `cloud_controller`."""
    variables: Annotated[dict[str, Any], BeforeValidator(variable_files.load)] = Field(default_factory=dict)
    """Any Kubespray variables: a mapping, a file, a `group_vars` folder, or a list of those. They override
    those that Rackwright sets, and lists of names and mirrors are joined. A change runs
    `upgrade-cluster.yml`.
    """
    secret_variables: KeyedText[Variable, Deferred[Text]] = Field(default_factory=dict)
    """Kubespray variables whose values are secret. They reach Ansible through its environment, and always
    remain strings.
    """
    awx: Awx | None = None
    """An AWX server that runs the playbooks. By default they run on the machine that runs Pulumi."""
    timeout_seconds: Positive = 14400
    """The time limit for one playbook, in seconds."""

    @field_validator("variables")
    @classmethod
    def _refuse_removed_gates(cls, variables: dict[str, Any]) -> dict[str, Any]:
        for name, value in variables.items():
            gates = [str(each).partition("=")[0] for each in value] if isinstance(value, list) else []
            if str(name).endswith("feature_gates") and (
                removed := [each for each in gates if each in _REMOVED_GATES]
            ):
                raise ValueError(
                    f"Remove {', '.join(removed)} from {name}: the kubelet no longer starts with these"
                )
        return variables

    @classmethod
    def expand(cls, data: Any) -> Any:
        """Move each variable that has a setting of its own into that setting.

        Firewall rules and checks read the settings, and would otherwise miss these values.
        """
        keys = {spelling(key): key for key in data} if isinstance(data, Mapping) else {}
        if "variables" not in keys:
            return data
        try:
            variables = variable_files.load(data[keys["variables"]])
        except ValueError:
            return data  # The field reports it, under its own path.
        data = {**data, keys["variables"]: variables}
        for name, setting in _SETTING_OF_VARIABLE.items():
            key, value = keys.get(spelling(setting), setting), variables.pop(name, None)
            if value is None:
                continue
            if not is_empty(data.get(key)) and str(value).lstrip("v") != str(data[key]).lstrip("v"):
                pulumi.log.warn(f"Kubespray.{key} is not used, because the variable {name} overrides it.")
            data[key] = value
        return data

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if overlap(self.pod_cidr, self.service_cidr):
            raise ValueError(f"pod_cidr {self.pod_cidr} overlaps service_cidr {self.service_cidr}. Move one")
        if not self.cloud_controller and (self.cinder or self.octavia.chosen()):
            raise ValueError("cinder and octavia need cloud_controller: true")
        for name in self.variables.keys() & self.secret_variables.keys():
            raise ValueError(f"{name} is in variables and in secret_variables. Keep one")
        return self


class KubesprayArgs(SecurityArgs, total=False):
    """The keyword arguments of `Kubespray`. `KubespraySettings` describes them."""

    version: Input[str]
    repository: str
    revision: str
    pod_cidr: str
    service_cidr: str
    api_names: Sequence[Input[str]]
    traffic: Sequence[TrafficSettings | Mapping[str, Any]]
    routed: bool
    interfaces: Sequence[str]
    cloud_controller: bool
    cinder: bool
    octavia: Octavia | Mapping[str, Input[str]]
    variables: Mapping[str, Any] | str | Path | Sequence[Mapping[str, Any] | Path]
    secret_variables: Mapping[str, Input[str]]
    awx: Awx | Mapping[str, Any]
    timeout_seconds: int
