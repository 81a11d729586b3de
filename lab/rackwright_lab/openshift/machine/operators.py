"""Imitates OpenShift's operators, as far as Rackwright's steps wait for them."""

import base64
import json
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from .api import CONFIG, MASTER, Api, setting, until

_KINDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
_RBAC = "/apis/rbac.authorization.k8s.io/v1"
_OLM = "/apis/operators.coreos.com"
_NAMESPACES = "config", "image-registry", "ingress", "ingress-operator", "machine-api"
_PACKAGES = {
    "local-storage-operator": ("stable", "local.storage.openshift.io/v1alpha1", "LocalVolumeSet"),
    "odf-operator": ("stable-4.20", "ocs.openshift.io/v1", "StorageCluster"),
    "kubevirt-hyperconverged": ("stable", "hco.kubevirt.io/v1beta1", "HyperConverged"),
}
"""The operators that can be installed: each one's channel, and the API version and kind that it adds.

Those kinds accept any fields.
"""
_CONDITION = {"type": "Available", "status": "True", "lastTransitionTime": "2026-01-01T00:00:00Z"}


def _bind(api: Api, role: str, kind: str, name: str) -> None:
    """Bind a cluster role to a user or a group."""
    reference = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": role}
    subjects = [{"kind": kind, "name": name}]
    api.ensure(
        f"{_RBAC}/clusterrolebindings",
        "ClusterRoleBinding",
        f"lab-{role}",
        roleRef=reference,
        subjects=subjects,
    )


def _create_initial_objects(api: Api) -> bool:
    """Create the CRDs, namespaces and objects that a new OpenShift cluster has."""
    objects = json.loads(Path("objects.json").read_text())
    for kind in json.loads(Path("kinds.json").read_text()):
        api.ensure(_KINDS, "CustomResourceDefinition", kind["metadata"]["name"], spec=kind["spec"])
    for name in _NAMESPACES:
        api.ensure("/api/v1/namespaces", "Namespace", f"openshift-{name}")
    api.ensure(f"{CONFIG}/schedulers", "Scheduler", "cluster", spec=objects["scheduler"]["spec"])
    api.ensure(f"{CONFIG}/apiservers", "APIServer", "cluster", spec={})
    api.ensure(f"{CONFIG}/proxies", "Proxy", "cluster", spec={"trustedCA": {"name": ""}})
    api.ensure(f"{CONFIG}/clusterversions", "ClusterVersion", "version", spec={"clusterID": "lab"})
    registry = {"managementState": "Removed", "replicas": 1, "storage": {}}
    api.ensure("/apis/imageregistry.operator.openshift.io/v1/configs", "Config", "cluster", spec=registry)
    ingress = "/apis/operator.openshift.io/v1/namespaces/openshift-ingress-operator/ingresscontrollers"
    api.ensure(ingress, "IngressController", "default", spec={})
    for role in "master", "worker":
        secrets = "/api/v1/namespaces/openshift-machine-api/secrets"
        api.ensure(secrets, "Secret", f"{role}-user-data-managed", stringData={"userData": objects[role]})
    rules = [{"apiGroups": ["config.openshift.io"], "resources": ["schedulers"], "verbs": ["get"]}]
    api.ensure(f"{_RBAC}/clusterroles", "ClusterRole", "router", rules=rules)
    _bind(api, "router", "Group", "system:nodes")
    _bind(api, "system:node-bootstrapper", "User", Path("tokens.csv").read_text().split(",")[1])
    return True


def _canary_answers() -> bool:
    """Call a name below *.apps from this node, as the ingress, console and authentication operators do."""
    try:
        with urlopen(f"http://canary-openshift-ingress-canary.apps.{setting('domain')}:443", timeout=3):
            return True
    except OSError as error:
        print("The canary route does not answer:", error)
        return False


def _finish_install(api: Api) -> None:
    """Mark the cluster as available once routers run, on two workers or the control nodes, and answer."""
    if "status" in api.call("GET", f"{CONFIG}/clusterversions/version"):
        return
    workers = [
        node
        for node in api.working_nodes()
        if MASTER not in node["metadata"]["labels"]
        and all(
            taint["effect"] == "PreferNoSchedule" or taint["key"].startswith("node.kubernetes.io/")
            for taint in node["spec"].get("taints", ())
        )
    ]
    has_room = (
        len(workers) > 1 or api.call("GET", f"{CONFIG}/schedulers/cluster")["spec"]["mastersSchedulable"]
    )
    if has_room and _canary_answers():
        desired = {"version": "lab", "image": "lab"}
        status = {
            "conditions": [_CONDITION],
            "availableUpdates": [],
            "desired": desired,
            "observedGeneration": 1,
            "versionHash": "",
        }
        api.patch(f"{CONFIG}/clusterversions/version/status", {"status": status})


def _install_package(api: Api, subscription: Any) -> None:
    """Do OLM's work for a valid subscription: create its CRD, and report the operator as installed."""
    space, spec = subscription["metadata"]["namespace"], subscription["spec"]
    channel, version, kind = _PACKAGES[spec["name"]]
    groups = api.items(f"{_OLM}/v1/namespaces/{space}/operatorgroups")
    if len(groups) != 1 or (spec["channel"], spec["source"]) != (channel, "redhat-operators"):
        return
    group, _, served = version.partition("/")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    definition = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": f"{kind.lower()}s"},
        "versions": [{"name": served, "served": True, "storage": True, "schema": schema}],
    }
    api.ensure(_KINDS, "CustomResourceDefinition", f"{kind.lower()}s.{group}", spec=definition)
    own, name = f"{_OLM}/v1alpha1/namespaces/{space}", f"{spec['name']}.v1"
    described = {"displayName": name, "install": {"strategy": "deployment"}}
    api.ensure(f"{own}/clusterserviceversions", "ClusterServiceVersion", name, spec=described)
    api.patch(f"{own}/clusterserviceversions/{name}/status", {"status": {"phase": "Succeeded"}})
    status = {"installedCSV": name, "lastUpdated": _CONDITION["lastTransitionTime"]}
    api.patch(f"{own}/subscriptions/{subscription['metadata']['name']}/status", {"status": status})


def _run_packages(api: Api) -> None:
    """Install new subscriptions, and report the storage and virtualization operators' objects as ready."""
    for subscription in api.items(f"{_OLM}/v1alpha1/subscriptions"):
        if "status" not in subscription:
            _install_package(api, subscription)
    ceph = "/apis/ocs.openshift.io/v1/namespaces/openshift-storage/storageclusters/ocs-storagecluster"
    if (
        api.call("GET", ceph)
        and len(api.items("/api/v1/nodes?labelSelector=cluster.ocs.openshift.io/openshift-storage")) > 2
    ):
        api.patch(ceph, {"status": {"phase": "Ready"}})
    guests = "/apis/hco.kubevirt.io/v1beta1/namespaces/openshift-cnv/hyperconvergeds/kubevirt-hyperconverged"
    if api.call("GET", guests):
        api.patch(guests, {"status": {"conditions": [_CONDITION]}})


def _serve_named_certificate(api: Api) -> None:
    """Write the certificate for the API's public name to named.pem, which kube-apiserver reloads."""
    wanted = Path("server.pem").read_bytes()
    spec = api.call("GET", f"{CONFIG}/apiservers/cluster")["spec"]
    for each in spec.get("servingCerts", {}).get("namedCertificates", ()):
        if each["names"] == [f"api.{setting('domain')}"]:
            data = api.call(
                "GET", f"/api/v1/namespaces/openshift-config/secrets/{each['servingCertificate']['name']}"
            )["data"]
            wanted = base64.b64decode(data["tls.key"]) + base64.b64decode(data["tls.crt"])
    if Path("named.pem").read_bytes() != wanted:
        Path("named.pem").write_bytes(wanted)


def _reconcile(api: Api) -> bool:
    """Run each imitated operator once. Return False, so that `until` repeats this forever."""
    _finish_install(api)
    _run_packages(api)
    _serve_named_certificate(api)
    return False


if __name__ == "__main__":
    admin = Api("admin.pem")
    until(lambda: _create_initial_objects(admin))
    until(lambda: _reconcile(admin))
