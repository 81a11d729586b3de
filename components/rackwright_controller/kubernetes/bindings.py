"""Gives groups of users ClusterRoles."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from rackwright_controller.kubernetes.kubectl import Kubectl, KubectlOverSsh
from rackwright_controller.kubernetes.objects import Object
from rackwright_controller.step import Step

_RBAC = "rbac.authorization.k8s.io"
_PURPOSE = "rackwright/grants"
"""The label that says what a binding of Rackwright's is for."""


def bind(kubectl: Kubectl, name: str, role: str, groups: Sequence[str], purpose: str) -> None:
    """Apply a ClusterRoleBinding that gives exactly these groups a role."""
    binding = {
        "apiVersion": f"{_RBAC}/v1",
        "kind": "ClusterRoleBinding",
        "metadata": {"name": name, "labels": {_PURPOSE: purpose}},
        "roleRef": {"apiGroup": _RBAC, "kind": "ClusterRole", "name": role},
        "subjects": [{"apiGroup": _RBAC, "kind": "Group", "name": group} for group in groups],
    }
    kubectl.apply(json.dumps(binding))


def has_role(kubectl: Kubectl, role: str) -> bool:
    return kubectl.find(Object, "clusterroles", role) is not None


@dataclass(frozen=True, kw_only=True)
class BindGroups:
    """Gives the groups of an OIDC issuer their roles, and takes away any others that it has given."""

    control_plane: str
    control_nodes: list[str]
    groups_by_role: dict[str, list[str]]

    def run(self, step: Step) -> None:
        kubectl = KubectlOverSsh(step, self.control_plane, self.control_nodes)
        kubectl.connect(60)
        wanted = {f"rackwright:oidc:{role}": role for role in self.groups_by_role}
        for binding in kubectl.get_all(Object, "clusterrolebindings", "-l", f"{_PURPOSE}=oidc"):
            if binding.name not in wanted:
                kubectl.run("delete", "clusterrolebinding", "--ignore-not-found", binding.name)
        for name, role in wanted.items():
            bind(kubectl, name, role, self.groups_by_role[role], "oidc")
            # An add-on may bring the role later in this run.
            if not has_role(kubectl, role):
                step.say(f"warning: there is no ClusterRole {role} yet, so its groups get nothing from it")
