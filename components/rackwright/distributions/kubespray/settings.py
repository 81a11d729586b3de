"""The settings of the Kubespray distribution."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypedDict

from pulumi import Input
from pydantic import BeforeValidator, Field, field_validator, model_validator

from rackwright.config import Model
from rackwright.config.keys import Certificates
from rackwright.config.types import (
    Cidr,
    Deferred,
    Domain,
    Line,
    Many,
    Positive,
    Text,
    Url,
    Word,
    YamlMapping,
    matching,
    overlap,
)
from rackwright.distributions.kubernetes.versions import Version
from rackwright.model.traffic import InterfacePattern, TrafficSettings
from rackwright.nodes.membership import Variable

DEFAULT_REVISION = "v2.31.0"
_REMOVED_GATES = ("CSIMigration", "CSIMigrationOpenStack", "ExpandCSIVolumes")
_OURS = {
    "kube_version": "version",
    "kube_pods_subnet": "pod_cidr",
    "kube_service_addresses": "service_cidr",
}
_ApiPath = Annotated[
    Text, matching(r"(/[\w.-]+)+/", "Give a path, such as /api/v2/", lambda v: f"/{v.strip('/')}/")
]


def _with_scheme(value: Any) -> Any:
    return f"https://{value.strip()}" if isinstance(value, str) and "://" not in value else value


class Awx(Model):
    address: Annotated[Url, BeforeValidator(_with_scheme)]
    username: Deferred[Line]
    password: Deferred[Line]
    organization: Line = "Default"
    login: Word[Literal["token", "basic"]] = "token"
    """A token is made for each run, and revoked after it."""
    api_prefix: _ApiPath = "/api/v2/"
    token_path: _ApiPath | None = None
    """By default `tokens/` below `api_prefix`."""
    project: Line | None = None
    """One that exists. By default one is made from `repository` and `revision`."""
    execution_environment: Line | None = None
    """One with the Ansible that Kubespray asks for."""
    ca_certificates: Certificates | None = None


class Octavia(Model):
    vip_network_id: Deferred[Line] | None = None
    """By default the nodes' subnet."""
    floating_network_id: Deferred[Line] | None = None
    """By default the cloud's external network."""


class KubespraySettings(Model):
    version: Deferred[Version] | None = None
    """Of Kubernetes. By default the newest that this Kubespray has."""
    repository: Annotated[Text, matching(r"[\w/][!-~]*", "Give a git URL")] = (
        "https://github.com/kubernetes-sigs/kubespray.git"
    )
    """Of Kubespray."""
    revision: Annotated[Text, matching(r"\w[\w./-]*", "Give a tag or a whole commit id")] | None = None
    """A tag or a commit."""
    pod_cidr: Cidr = "10.233.64.0/18"
    service_cidr: Cidr = "10.233.0.0/18"
    api_names: Many[Deferred[Domain]] = ()
    """More names for the API's certificate."""
    traffic: Many[TrafficSettings] = ()
    """What the network plugin sends between nodes. By default everything may pass."""
    routed: bool | None = None
    """Whether packets leave a node with a pod's own address. By default it follows from `variables`."""
    interfaces: Many[InterfacePattern] = ()
    """Those through which pods reach a node, beside the well-known CNIs'. A final `*` matches any ending."""
    cloud_controller: bool = False
    """That of OpenStack."""
    cinder: bool | None = None
    """By default on with the cloud controller."""
    octavia: Octavia = Octavia()
    variables: YamlMapping = Field(default_factory=dict)
    """They overrule ours."""
    secret_variables: dict[Variable, Deferred[Text]] = Field(default_factory=dict)
    """They reach Ansible through its environment."""
    awx: Awx | None = None
    """Runs the playbooks there."""
    timeout_seconds: Positive = 14400
    """For one playbook."""

    @field_validator("variables")
    @classmethod
    def _can_work(cls, variables: dict[str, Any]) -> dict[str, Any]:
        for name, value in variables.items():
            gates = [str(each).partition("=")[0] for each in value] if isinstance(value, list) else []
            if str(name).endswith("feature_gates") and (
                removed := [each for each in gates if each in _REMOVED_GATES]
            ):
                raise ValueError(
                    f"Remove {', '.join(removed)} from {name}: the kubelet no longer starts with these"
                )
        return variables

    @model_validator(mode="before")
    @classmethod
    def _lift(cls, data: Any) -> Any:
        """Firewalls and refusals follow these, so as variables they count as the settings."""
        variables = data.get("variables") if isinstance(data, Mapping) else None
        if not isinstance(variables, Mapping):
            return data
        lifted = {setting: variables[name] for name, setting in _OURS.items() if name in variables}
        return {
            **data,
            **lifted,
            "variables": {name: each for name, each in variables.items() if name not in _OURS},
        }

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name in _OURS.keys() & self.variables.keys():
            raise ValueError(f"Move {name} out of the file of variables, into the setting {_OURS[name]}")
        if overlap(self.pod_cidr, self.service_cidr):
            raise ValueError(f"pod_cidr {self.pod_cidr} overlaps service_cidr {self.service_cidr}. Move one")
        if not self.cloud_controller and (self.cinder or self.octavia.chosen()):
            raise ValueError("cinder and octavia need cloud_controller: true")
        for name in self.variables.keys() & self.secret_variables.keys():
            raise ValueError(f"{name} is in variables and in secret_variables. Keep one")
        return self


class KubesprayArgs(TypedDict, total=False):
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
    variables: Mapping[str, Any] | str | Path
    secret_variables: Mapping[str, Input[str]]
    awx: Awx | Mapping[str, Any]
    timeout_seconds: int
