"""The probes with which `rackwright status` examines a Kubernetes node."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

from rackwright_controller.facts import Unknown
from rackwright_controller.status.host import HostProbe
from rackwright_controller.status.model import ClusterView, Membership, Observation
from rackwright_controller.status.replies import Replies

T = TypeVar("T")

_KUBELET_CERTIFICATE = "/var/lib/kubelet/pki/kubelet-client-current.pem"
_KUBECTL = "kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 10s"
_OWN_ADDRESS = "$(sed -n 's/.*--advertise-address=//p' /etc/kubernetes/manifests/kube-apiserver.yaml)"


class KubeadmProbe(HostProbe):
    """Adds a kubeadm node's membership and version and, on a control node, its view of the cluster."""

    services: tuple[str, ...] = ("containerd", "kubelet")
    _membership = "test ! -e /var/lib/rackwright/kubeadm || cat /var/lib/rackwright/kubeadm"
    _kubectl = f'{_KUBECTL} --server "https://{_OWN_ADDRESS}:6443"'
    """The kubectl command. It uses the node's own API server, so the endpoint need not be up."""

    def __init__(self, is_control: bool) -> None:
        self._is_control = is_control
        self.certificates = [_KUBELET_CERTIFICATE]
        if is_control:
            self.certificates.append("/etc/kubernetes/pki/{,etcd/}*.crt")

    def commands(self) -> dict[str, str]:
        commands = super().commands() | {"membership": self._membership, "version": "kubelet --version"}
        if self._is_control:
            # An API server whose etcd has no quorum may still list objects from its cache.
            ready = f"{self._kubectl} get --raw /readyz >/dev/null"
            commands["nodes"] = f"{ready}; {self._kubectl} get nodes -o json"
            commands["volumes"] = f"{self._kubectl} get persistentvolumes -o json"
        return commands

    def read(self, replies: Replies) -> Observation:
        seen = replace(
            super().read(replies),
            membership=replies.read("membership", _membership),
            version=replies.read("version", lambda text: text.split()[1].removeprefix("v")),
        )
        if not self._is_control:
            return seen
        states = replies.read("nodes", _states)
        if isinstance(states, Unknown):
            return replace(seen, view=states)
        return replace(seen, view=ClusterView(states, replies.read("volumes", _local_volumes)))


class KubesprayProbe(KubeadmProbe):
    """The kubeadm probe, adapted to the services and files of a node that Kubespray has set up."""

    services = ("containerd", "crio", "etcd", "kubelet")
    _membership = "test ! -e /etc/kubernetes/kubelet.conf || echo joined"
    _kubectl = _KUBECTL

    def __init__(self, is_control: bool, prefix: str = "") -> None:
        """`prefix` is what a node's name in the cluster has in front of its name in the config."""
        super().__init__(is_control)
        self._prefix = prefix

    def read(self, replies: Replies) -> Observation:
        seen = super().read(replies)
        if not isinstance(seen.view, ClusterView):
            return seen
        volumes = seen.view.local_volumes
        if not isinstance(volumes, Unknown):
            volumes = self._by_configured_name(volumes)
        return replace(seen, view=ClusterView(self._by_configured_name(seen.view.states), volumes))

    def _by_configured_name(self, by_node: Mapping[str, T]) -> dict[str, T]:
        return {
            name.removeprefix(self._prefix): each
            for name, each in by_node.items()
            if name.startswith(self._prefix)
        }


def _membership(text: str) -> Membership:
    words: dict[str, Membership] = {"joined": "member", "joining": "none", "": "none"}
    return words[text.strip()]


def _states(text: str) -> dict[str, str]:
    states = {}
    for node in json.loads(text)["items"]:
        conditions = {each["type"]: each["status"] for each in node["status"].get("conditions", ())}
        state = "ready" if conditions.get("Ready") == "True" else "not-ready"
        states[node["metadata"]["name"]] = f"{state},cordoned" if node["spec"].get("unschedulable") else state
    return states


def _local_volumes(text: str) -> dict[str, list[str]]:
    """Return the claims of the bound volumes, by each value that a volume's node affinity requires."""
    claims: dict[str, list[str]] = {}
    for volume in json.loads(text)["items"]:
        spec = volume["spec"]
        if volume["status"].get("phase") != "Bound" or "nodeAffinity" not in spec:
            continue
        claim = f"{spec['claimRef']['namespace']}/{spec['claimRef']['name']}"
        if folder := spec.get("local") or spec.get("hostPath"):
            claim += f" (at {folder['path']})"
        for value in _required_values(spec["nodeAffinity"]):
            claims.setdefault(value, []).append(claim)
    return claims


def _required_values(affinity: Any) -> set[str]:
    """Return the values of all `In` rules of a volume's node affinity, whatever their key.

    The key under which a local volume names its node depends on its driver.
    """
    return {
        value
        for term in affinity["required"]["nodeSelectorTerms"]
        for rule in (*term.get("matchExpressions", ()), *term.get("matchFields", ()))
        if rule["operator"] == "In"
        for value in rule["values"]
    }
