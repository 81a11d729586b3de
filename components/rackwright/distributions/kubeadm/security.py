"""Turns the security settings and `control_plane_files` into kubeadm's configuration and files on nodes."""

from collections.abc import Mapping
from typing import Any

import yaml
from pulumi import Input

from rackwright.config import report
from rackwright.distributions.base import Cluster
from rackwright.distributions.kubeadm.flags import flags_of, listed_flags
from rackwright.distributions.kubeadm.safeguards import Safeguards
from rackwright.distributions.kubeadm.settings import KubeadmSettings
from rackwright.distributions.kubernetes.security import CIPHER_SUITES, AuditLog, Oidc
from rackwright.state.history import digest
from rackwright.state.root_secret import RootSecret

FOLDER = "/etc/kubernetes/rackwright"
"""The folder on control nodes that the API server mounts. scripts/security.sh describes what it holds."""
_USERS_FILES = f"{FOLDER}/files"
_AUDIT_FOLDER = "/var/log/kubernetes/audit"
_PROGRAMS = "apiServer", "controllerManager", "scheduler"

_CIS_FLAGS: Mapping[str, Mapping[str, Any]] = {
    "apiServer": {
        "admission-control-config-file": f"{FOLDER}/security/admission.yaml",
        "kubelet-certificate-authority": "/etc/kubernetes/pki/ca.crt",
        "profiling": False,
        "service-account-extend-token-expiration": False,
        "tls-cipher-suites": ",".join(CIPHER_SUITES),
    },
    "controllerManager": {"profiling": False, "terminated-pod-gc-threshold": 1000},
    "scheduler": {"profiling": False},
}
_CIS_KUBELET = {"podPidsLimit": 4096, "seccompDefault": True, "tlsCipherSuites": CIPHER_SUITES}
_POD_SECURITY = {
    "apiVersion": "pod-security.admission.config.k8s.io/v1",
    "kind": "PodSecurityConfiguration",
    "defaults": {"enforce": "baseline", "audit": "restricted", "warn": "restricted"},
    "exemptions": {"namespaces": ["kube-system"]},
}
_ADMISSION = {
    "apiVersion": "apiserver.config.k8s.io/v1",
    "kind": "AdmissionConfiguration",
    "plugins": [{"name": "PodSecurity", "configuration": _POD_SECURITY}],
}


def _volume(name: str, folder: str, *, is_read_only: bool = True) -> dict[str, Any]:
    return {
        "name": f"rackwright-{name}",
        "hostPath": folder,
        "mountPath": folder,
        "readOnly": is_read_only,
        "pathType": "DirectoryOrCreate",
    }


class Security:
    """What the security settings add to one cluster. The user's own flags and fields win over these."""

    files: dict[str, Input[str]]
    """The text of each file for the control nodes, by its path below `FOLDER`."""

    def __init__(self, settings: KubeadmSettings, cluster: Cluster, safeguards: Safeguards) -> None:
        self._settings, self._safeguards, self._path = settings, safeguards, f"{cluster.path}.distribution"
        self._users_flags = {each: flags_of(settings.cluster_configuration.get(each)) for each in _PROGRAMS}
        self._flags = {each: dict(_CIS_FLAGS[each]) if settings.hardening else {} for each in _PROGRAMS}
        self._volumes: list[dict[str, Any]] = []
        self._own_files: dict[str, str] = {}
        if safeguards.has_key_file:
            self._flags["apiServer"] |= {
                "encryption-provider-config": f"{FOLDER}/encryption.yaml",
                "encryption-provider-config-automatic-reload": True,
            }
        if settings.hardening:
            self._own_files["admission.yaml"] = yaml.safe_dump(_ADMISSION)
        if settings.audit:
            self._add_audit_log(settings.audit)
        if settings.oidc:
            self._add_oidc(settings.oidc)
        users_files = settings.control_plane_files
        self.files = {
            **{f"security/{name}": text for name, text in self._own_files.items()},
            **{f"files/{name}": text for name, text in users_files.items()},
        }
        # These digests are stored in clear, and a file may hold a password.
        root_secret = RootSecret(f"{cluster.name}:seed", cluster.component) if users_files else None
        self._digests = {name: root_secret.digest(text) for name, text in users_files.items() if root_secret}

    def _users_api_flags(self, *starts: str) -> list[str]:
        return [name for name in self._users_flags["apiServer"] if name.startswith(starts)]

    def _refuse_beside(self, setting: str, flags: list[str]) -> None:
        if flags:
            advice = f"Take {', '.join(flags)} out of cluster_configuration, or leave this out"
            report(f"{self._path}.{setting}", f"the API server has flags of yours for this. {advice}")

    def _add_audit_log(self, audit: AuditLog) -> None:
        if own := self._users_api_flags("audit-policy-file", "audit-log-path"):
            self._refuse_beside("audit_log", own if self._settings.audit_log else [])
            return
        self._own_files["audit-policy.yaml"] = yaml.safe_dump(audit.document)
        self._volumes.append(_volume("audit", _AUDIT_FOLDER, is_read_only=False))
        self._flags["apiServer"] |= {
            "audit-policy-file": f"{FOLDER}/security/audit-policy.yaml",
            "audit-log-path": f"{_AUDIT_FOLDER}/audit.log",
            "audit-log-maxage": audit.max_age_days,
            "audit-log-maxbackup": audit.max_files,
            "audit-log-maxsize": audit.max_size_mb,
        }

    def _add_oidc(self, oidc: Oidc) -> None:
        self._refuse_beside("oidc", self._users_api_flags("oidc-issuer-url", "authentication-config"))
        self._flags["apiServer"] |= {
            "oidc-issuer-url": oidc.issuer,
            "oidc-client-id": oidc.client_id,
            "oidc-username-claim": oidc.username_claim,
            "oidc-username-prefix": oidc.prefix,
            "oidc-groups-claim": oidc.groups_claim,
            "oidc-groups-prefix": oidc.prefix,
        }
        if oidc.ca_certificates:
            self._own_files["oidc-ca.crt"] = oidc.ca_certificates
            self._flags["apiServer"]["oidc-ca-file"] = f"{FOLDER}/security/oidc-ca.crt"

    def _readers(self, file: str) -> list[str]:
        """Return the programs whose flags name one of the user's files."""
        path = f"{_USERS_FILES}/{file}"
        return [each for each in _PROGRAMS if path in self._users_flags[each].values()]

    def _files_read_by(self, program: str) -> dict[str, Input[str]]:
        """Return the digests of the user's files that a program may read.

        A file that no flag names may be named in another file, so it counts for each program that has any.
        """
        uses_files = program == "apiServer" or any(program in self._readers(each) for each in self._digests)
        return {
            name: value
            for name, value in self._digests.items()
            if program in self._readers(name) or (uses_files and not self._readers(name))
        }

    def _section(self, program: str) -> dict[str, Any]:
        """Return what to add to a program's section of the ClusterConfiguration."""
        read, is_api = self._files_read_by(program), program == "apiServer"
        volumes = [_volume("files", _USERS_FILES)] if read else []
        if is_api and (self._own_files or self._safeguards.has_key_file):
            volumes = [_volume("files", FOLDER), *self._volumes]
        contents = [read, self._own_files if is_api else {}]
        flags = {
            name: value
            for name, value in self._flags[program].items()
            if name not in self._users_flags[program]
        }
        section = {
            "extraArgs": listed_flags(flags),
            "extraVolumes": volumes,
            # The kubelet restarts a program when its manifest changes, which this makes it do with a file.
            "extraEnvs": [{"name": "RACKWRIGHT_FILES", "value": digest(contents)}] if any(contents) else [],
        }
        return {key: value for key, value in section.items() if value}

    def cluster_configuration(self) -> dict[str, Any]:
        """Return what to merge into kubeadm's ClusterConfiguration, before the user's own."""
        return {program: section for program in _PROGRAMS if (section := self._section(program))}

    def kubelet_configuration(self) -> dict[str, Any]:
        """Return what to merge into the KubeletConfiguration."""
        settings = self._settings
        fields: dict[str, Any] = dict(_CIS_KUBELET) if settings.hardening else {}
        if settings.has_serving_certificates:
            fields["serverTLSBootstrap"] = True
        return {
            name: value for name, value in fields.items() if settings.kubelet_configuration.get(name) is None
        }

    def tracked(self) -> dict[str, Any]:
        """Return, by setting, a value that changes when nodes must be updated. It is false if that is off."""
        settings = self._settings
        return {
            "secrets_encryption": self._safeguards.has_key_file,
            "audit_log": settings.audit and [settings.audit.chosen()],
            "oidc": settings.oidc and (settings.oidc.chosen() | {"groups": None}),
            "hardening": settings.hardening,
            "kubelet_serving_certificates": settings.has_serving_certificates,
            "control_plane_files": self._digests,
        }

    def request(self) -> dict[str, bool]:
        """Return the argument `security` of the controller's requests."""
        return {
            "encrypts": self._safeguards.encrypts,
            "has_key_file": self._safeguards.has_key_file,
            "has_serving_certificates": self._settings.has_serving_certificates,
            "is_hardened": bool(self._settings.hardening),
        }
