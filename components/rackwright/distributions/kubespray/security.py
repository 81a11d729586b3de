"""Passes the security settings on to Kubespray's own variables."""

import base64
import re
from typing import Any

import yaml

from rackwright.config import report
from rackwright.config.types import as_word
from rackwright.distributions.base import Cluster
from rackwright.distributions.kubernetes.security import CIPHER_SUITES, AuditLog, Oidc
from rackwright.distributions.kubespray.settings import KubespraySettings
from rackwright.state.previous import gets_new_default, previous_state

_ENCRYPT = "kube_encrypt_secret_data"
_CIS = {
    "kube_apiserver_admission_control_config_file": True,
    "kube_apiserver_enable_admission_plugins": ["NodeRestriction", "PodSecurity"],
    "kube_pod_security_use_default": True,
    "kube_profiling": False,
    "kube_controller_terminated_pod_gc_threshold": 1000,
    "kubelet_seccomp_default": True,
    "tls_cipher_suites": CIPHER_SUITES,
}


def _audit(audit: AuditLog) -> dict[str, Any]:
    # Kubespray takes only a policy's rules, so the stages that the policy omits go into each of them.
    policy = audit.document
    omitted = {key: policy[key] for key in ("omitStages", "omitManagedFields") if key in policy}
    return {
        "kubernetes_audit": True,
        "audit_policy_custom_rules": yaml.safe_dump([omitted | rule for rule in policy["rules"]]),
        "audit_log_maxage": audit.max_age_days,
        "audit_log_maxbackups": audit.max_files,
        "audit_log_maxsize": audit.max_size_mb,
    }


def _oidc(oidc: Oidc) -> dict[str, Any]:
    variables: dict[str, Any] = {
        "kube_oidc_auth": True,
        "kube_oidc_url": oidc.issuer,
        "kube_oidc_client_id": oidc.client_id,
        "kube_oidc_username_claim": oidc.username_claim,
        "kube_oidc_username_prefix": oidc.prefix,
        "kube_oidc_groups_claim": oidc.groups_claim,
        "kube_oidc_groups_prefix": oidc.prefix,
    }
    if oidc.ca_certificates:
        variables["kube_oidc_ca_file"] = "/etc/kubernetes/ssl/oidc-ca.pem"
        variables["kube_oidc_ca_cert"] = base64.b64encode(oidc.ca_certificates.encode()).decode()
    return variables


def _encryption(settings: KubespraySettings, cluster: Cluster, *, is_new: bool) -> dict[str, Any]:
    """Return the variable that encrypts Secrets. It stays on, since Kubespray cannot decrypt them."""
    name, own = f"{cluster.name}:encrypts", as_word(settings.variables.get(_ENCRYPT))
    is_declined = settings.secrets_encryption is False or own is False
    if is_declined and previous_state().record(name) and not is_new:
        report(
            f"{cluster.path}.distribution.secrets_encryption",
            "Kubespray cannot turn it off without making every Secret unreadable. Leave it on",
        )
    is_asked = bool(settings.secrets_encryption or settings.hardening) or (is_new and own is None)
    if is_declined or not gets_new_default(name, cluster.component, is_new=is_asked):
        return {}
    return {_ENCRYPT: True}


def variables(settings: KubespraySettings, cluster: Cluster, *, is_new: bool) -> dict[str, Any]:
    """Return the variables for the security settings. The user's own variables override them."""
    path = f"{cluster.path}.distribution"
    found = _encryption(settings, cluster, is_new=is_new)
    if settings.network_policy is not None:
        found["enable_network_policy"] = settings.network_policy
        plugin = settings.variables.get("kube_network_plugin") or "calico"
        if plugin != "calico":
            report(f"{path}.network_policy", f"Kubespray has this switch for Calico, and not for {plugin}")
    if settings.has_serving_certificates:
        found["kubelet_rotate_server_certificates"] = True
    if settings.hardening:
        found |= _CIS
    if settings.audit:
        found |= _audit(settings.audit)
    if settings.oidc:
        found |= _oidc(settings.oidc)
    for name, value in found.items():
        # Ansible would run a template, and Kubespray puts OIDC's values between double quotes as they are.
        if isinstance(value, str) and re.search(r'\{[{%#]|["\\]' if "oidc" in name else r"\{[{%#]", value):
            setting = "oidc" if "oidc" in name else "audit_log"
            report(f"{path}.{setting}", f"Kubespray would not take this as plain text in {name}. Simplify it")
    return found
