"""The Kubernetes manifest of nfs-subdir-external-provisioner. Nothing here declares a Pulumi resource."""

from typing import Any

import yaml

IMAGE = "registry.k8s.io/sig-storage/nfs-subdir-external-provisioner:v4.0.2"
_RBAC = "rbac.authorization.k8s.io"
_READ = ["get", "list", "watch"]


def namespace(name: str) -> str:
    """Return the Kubernetes namespace for the `NfsStorage` of this name."""
    return f"rackwright-{name}"[:63].rstrip("-")


def _rule(group: str, resource: str, *verbs: str, **others: Any) -> dict[str, Any]:
    return {"apiGroups": [group], "resources": [resource], "verbs": list(verbs), **others}


def _grant(kind: str, metadata: dict[str, Any], space: str, *rules: dict[str, Any]) -> list[dict[str, Any]]:
    """Return a Role or ClusterRole with these rules, and its binding to the provisioner's service account."""
    head = {"apiVersion": f"{_RBAC}/v1", "metadata": metadata}
    binding = {
        "roleRef": {"apiGroup": _RBAC, "kind": kind, "name": metadata["name"]},
        "subjects": [{"kind": "ServiceAccount", "name": "provisioner", "namespace": space}],
    }
    return [head | {"kind": kind, "rules": list(rules)}, head | {"kind": f"{kind}Binding", **binding}]


def _deployment(
    metadata: dict[str, str], provisioner: str, server: str, path: str, image: str
) -> dict[str, Any]:
    variables = {"PROVISIONER_NAME": provisioner, "NFS_SERVER": server, "NFS_PATH": path}
    container = {
        "name": "provisioner",
        "image": image,
        "env": [{"name": key, "value": value} for key, value in variables.items()],
        "volumeMounts": [{"name": "share", "mountPath": "/persistentvolumes"}],
    }
    pod = {
        "serviceAccountName": "provisioner",
        "containers": [container],
        "volumes": [{"name": "share", "nfs": {"server": server, "path": path}}],
    }
    labels = {"app": "provisioner"}
    spec = {
        "strategy": {"type": "Recreate"},
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    }
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}


def manifest(name: str, server: str, path: str, storage_class: str, image: str, *, is_default: bool) -> str:
    """Return the provisioner's namespace, RBAC objects, Deployment and StorageClass as YAML."""
    space, provisioner = namespace(name), f"rackwright/{name}"
    metadata = {"name": "provisioner", "namespace": space}
    # The Pod Security level `restricted` forbids nfs volumes.
    labels = {"pod-security.kubernetes.io/enforce": "baseline"}
    default = {"storageclass.kubernetes.io/is-default-class": str(is_default).lower()}
    objects = [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": space, "labels": labels}},
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata},
        *_grant(
            "ClusterRole",
            {"name": space},
            space,
            _rule("", "nodes", *_READ),
            _rule("", "persistentvolumes", *_READ, "create", "delete"),
            _rule("", "persistentvolumeclaims", *_READ, "update"),
            _rule("", "events", "create", "update", "patch"),
            _rule("storage.k8s.io", "storageclasses", *_READ),
        ),
        *_grant(
            "Role",
            metadata,
            space,
            _rule("", "endpoints", *_READ, "create", "update", "patch"),
            _rule(
                "security.openshift.io",
                "securitycontextconstraints",
                "use",
                resourceNames=["hostmount-anyuid"],
            ),
        ),
        _deployment(metadata, provisioner, server, path, image),
        {
            "apiVersion": "storage.k8s.io/v1",
            "kind": "StorageClass",
            "metadata": {"name": storage_class, "annotations": default},
            "provisioner": provisioner,
            "parameters": {"archiveOnDelete": "true"},
        },
    ]
    return yaml.safe_dump_all(objects)
