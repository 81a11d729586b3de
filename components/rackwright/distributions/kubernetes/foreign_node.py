"""The check that an existing host is not a node of another cluster."""

from rackwright.distributions.kubernetes.ports import API_PORT
from rackwright.model.traffic import CONTROL
from rackwright.remote import Script

_KUBELET_PORT = 10250
_ETCD_PORTS = (2379, 2380)


def check(role: str) -> Script:
    """Return a script that fails if its host runs Kubernetes, or holds data that a reset would delete."""
    ports = [_KUBELET_PORT, API_PORT, *_ETCD_PORTS] if role == CONTROL else [_KUBELET_PORT]
    return Script.packaged(
        "distributions/kubernetes/scripts/foreign-node.sh", PORTS=[str(port) for port in ports]
    )
