"""Finds what keeps Rackwright from managing a cluster, or one of its nodes."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from rackwright_controller.adoption.inspection import Inspection
from rackwright_controller.adoption.settings import PKI
from rackwright_controller.kubernetes.objects import Node
from rackwright_controller.kubernetes.versions import OLDEST_MINOR


def of_node(node: Node) -> str | None:
    """Return why a node cannot be managed, or None if it can."""
    info = node.status.node_info
    if info.operating_system != "linux":
        return f"it runs {info.operating_system or 'an unknown system'}, and only Linux is supported"
    if not info.container_runtime_version.startswith("containerd://"):
        return f"its runtime is {info.container_runtime_version}, and only containerd is supported"
    if not re.fullmatch(r"[\d.]+", node.address):
        return "it has no IPv4 address"
    return None


def _of_network(seen: Inspection) -> Iterator[str]:
    networking = seen.cluster.get("networking", {})
    if not networking.get("podSubnet"):
        yield (
            "kubeadm does not know the pods' CIDR. Add your CNI's as networking.podSubnet with "
            "kubectl -n kube-system edit configmap kubeadm-config"
        )
    if ":" in networking.get("podSubnet", "") + networking.get("serviceSubnet", ""):
        yield "it uses IPv6, and only IPv4 is supported"
    servers = [each["cluster"]["server"] for each in seen.document("proxy_login").get("clusters", ())]
    if {seen.endpoint[0], *(urlsplit(each).hostname for each in servers)} & {"127.0.0.1", "localhost"}:
        yield "each node reaches the API through a proxy of its own, which a new node would lack"


def of_cluster(seen: Inspection) -> Iterator[str]:
    """Yield each reason why the cluster cannot be adopted at all."""
    if int(seen.version.split(".")[1]) < OLDEST_MINOR:
        yield f"it runs Kubernetes {seen.version}. Upgrade it to 1.{OLDEST_MINOR} or later first"
    if "external" in seen.cluster.get("etcd", {}):
        yield "its etcd is external, and Rackwright can back up and change only one that kubeadm runs"
    if seen.cluster.get("certificatesDir", PKI).rstrip("/") not in (PKI, seen.texts["pki"]):
        yield f"its certificates are not in {PKI}"
    elif f"{PKI}/ca.key" not in seen.texts["ca_keys"].splitlines():
        yield "its CA is external, so no certificate could be issued or renewed"
    yield from _of_network(seen)
    if len(seen.control) not in (1, 3, 5):
        yield f"it has {len(seen.control)} control nodes. Bring that to 1, 3 or 5 first"
    for node in seen.control:
        if reason := of_node(node):
            yield f"the control node {node.name} cannot be managed: {reason}"
