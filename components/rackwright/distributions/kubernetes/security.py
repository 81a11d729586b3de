"""The security settings that Kubeadm and Kubespray share."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypedDict

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from rackwright.config import Model
from rackwright.config.keys import Certificates
from rackwright.config.types import (
    Feature,
    Keyed,
    Line,
    Many,
    Positive,
    Text,
    Word,
    YamlMapping,
    matching,
    unless_off,
)

CIPHER_SUITES = [
    f"TLS_ECDHE_{key}_WITH_{cipher}"
    for key in ("ECDSA", "RSA")
    for cipher in ("AES_128_GCM_SHA256", "AES_256_GCM_SHA384", "CHACHA20_POLY1305")
]
"""The TLS 1.2 cipher suites that `hardening: cis` leaves on."""

_AUDIT_KIND = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy"}
_AUDIT_LEVELS = "None", "Metadata", "Request", "RequestResponse"
_READS = ["get", "list", "watch"]
_DEFAULT_AUDIT_POLICY = {
    "omitStages": ["RequestReceived"],
    "rules": [
        {"level": "None", "nonResourceURLs": ["/healthz*", "/livez*", "/readyz*", "/version"]},
        {
            "level": "None",
            "resources": [
                {"group": "coordination.k8s.io", "resources": ["leases"]},
                {"group": "", "resources": ["events"]},
                {"group": "events.k8s.io"},
            ],
            "verbs": [*_READS, "create", "update", "patch"],
        },
        {"level": "Metadata", "resources": [{"group": "", "resources": ["secrets"]}]},
        {
            "level": "None",
            "userGroups": ["system:nodes", "system:serviceaccounts:kube-system"],
            "verbs": _READS,
        },
        {
            "level": "None",
            "users": ["system:apiserver", "system:kube-controller-manager", "system:kube-scheduler"],
            "verbs": _READS,
        },
        {
            "level": "Request",
            "resources": [{"group": "rbac.authorization.k8s.io"}],
            "verbs": ["create", "update", "patch"],
        },
        # The body of any other request may hold a password, as a pod's environment does.
        {"level": "Metadata"},
    ],
}


def _audit_policy(policy: dict[str, Any]) -> dict[str, Any]:
    rules = policy.get("rules")
    if policy.get("kind", "Policy") != "Policy":
        raise ValueError("Write its kind as Policy")
    if not (isinstance(rules, list) and rules):
        raise ValueError("Give an audit Policy with at least one item in rules")
    if not all(isinstance(rule, Mapping) and rule.get("level") in _AUDIT_LEVELS for rule in rules):
        raise ValueError(f"Give each rule one of these as its level: {', '.join(_AUDIT_LEVELS)}")
    return policy


class AuditLog(Model):
    """The API server's audit log. `true` turns it on with the defaults."""

    policy: Annotated[YamlMapping, AfterValidator(_audit_policy)] | None = None
    """Your own audit Policy. The default records who did what, and the content only of changes to RBAC."""
    max_age_days: Positive = 30
    """How many days a rotated file is kept."""
    max_files: Positive = 10
    """How many rotated files are kept."""
    max_size_mb: Positive = 100
    """The size at which the log is rotated, in megabytes."""

    @property
    def document(self) -> dict[str, Any]:
        """The Policy to use."""
        return _AUDIT_KIND | (self.policy or _DEFAULT_AUDIT_POLICY)


def _keeps_names_apart(prefix: str) -> str:
    if prefix == "-" or any(name.startswith(prefix) or prefix.startswith(name) for name in _RESERVED):
        raise ValueError("With this, a token could name one of Kubernetes' own users or groups. Use oidc:")
    return prefix


_RESERVED = "system:", "kubeadm:", "rackwright:"
RoleName = Annotated[Text, matching(r"[a-z0-9][a-z0-9.:-]{0,199}", "Give a ClusterRole's name, such as view")]


class Oidc(Model):
    """Logging in to the API with the ID tokens of an OpenID Connect issuer."""

    issuer: Annotated[Text, matching(r"https://[\w.:/~%-]+", "Give the issuer's https:// URL")]
    """The issuer's URL, exactly as its tokens give it in the claim `iss`."""
    client_id: Line
    """The client id that tokens must be issued for."""
    ca_certificates: Certificates | None = None
    """The CA certificates with which to verify the issuer. The default is those that the nodes trust."""
    username_claim: Line = "sub"
    """The claim that holds the user's name."""
    groups_claim: Line = "groups"
    """The claim that holds the user's groups."""
    prefix: Annotated[Line, AfterValidator(_keeps_names_apart)] = "oidc:"
    """What Kubernetes puts before the names of these users and groups, to keep them apart from its own."""
    groups: Keyed[Line, Many[RoleName]] = Field(default_factory=dict)
    """The ClusterRoles that each of the issuer's groups gets in the whole cluster, by the group's name."""


class SecuritySettings(Model):
    """The security settings of a Kubernetes cluster."""

    secrets_encryption: bool | None = None
    """Whether Secrets are encrypted in etcd. It is on for a new cluster. Without it, a cluster that exists
    stays as it is.
    """
    network_policy: bool | None = None
    """Whether NetworkPolicy is enforced. It is on for a new cluster with the default CNI. Without it, a
    cluster that exists stays as it is.
    """
    audit_log: Feature[AuditLog] = None
    """Has each API server write an audit log. Give `true` or its settings."""
    oidc: Feature[Oidc] = None
    """Lets people log in with an OpenID Connect issuer."""
    kubelet_serving_certificates: bool = False
    """Whether kubelets get their serving certificates from the cluster's CA, instead of signing their own."""
    hardening: Annotated[Word[Literal["cis"]] | None, BeforeValidator(unless_off)] = None
    """With `cis`, sets the CIS benchmark's settings and Pod Security defaults. That includes
    `secrets_encryption`, `audit_log` and `kubelet_serving_certificates`.
    """

    @model_validator(mode="after")
    def _fits_the_hardening(self) -> Self:
        for name in "secrets_encryption", "audit_log", "kubelet_serving_certificates":
            if self.hardening and name in self.model_fields_set and not getattr(self, name):
                raise ValueError(f"hardening: cis needs {name}. Leave one of them out")
        return self

    @property
    def audit(self) -> AuditLog | None:
        """The audit log's settings, also if only `hardening` asks for one."""
        return self.audit_log or (AuditLog() if self.hardening else None)

    @property
    def has_serving_certificates(self) -> bool:
        """Whether `kubelet_serving_certificates` or `hardening` asks for them."""
        return self.kubelet_serving_certificates or bool(self.hardening)


class SecurityArgs(TypedDict, total=False):
    """The keyword arguments that `SecuritySettings` describes."""

    secrets_encryption: bool
    network_policy: bool
    audit_log: bool | AuditLog | Mapping[str, Any]
    oidc: Oidc | Mapping[str, Any]
    kubelet_serving_certificates: bool
    hardening: Literal["cis"]
