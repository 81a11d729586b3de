"""The parts of the settings that reach a running node, each as a word that changes when that part does."""

from collections.abc import Mapping
from typing import Any

from pulumi import Input, Output

from rackwright.distributions.base import Cluster
from rackwright.distributions.kubeadm.settings import KubeadmSettings
from rackwright.model.outputs import gather
from rackwright.state.history import digest
from rackwright.state.previous import previous_state

_SETTINGS = {
    "cluster": ("api_names", "cluster_configuration"),
    "proxy": ("kube_proxy_configuration",),
    "kubelet": ("kubelet_configuration", "kubelet_args"),
}
_OF_WORKERS = ("version", "kubelet", "updates")


def _words(aspects: Mapping[str, Input[str]], control: bool) -> Output[str]:
    own = {name: value for name, value in aspects.items() if control or name in _OF_WORKERS}
    return Output.unsecret(gather(own)).apply(lambda known: " ".join(map("=".join, sorted(known.items()))))


class ConfigHashes:
    """See applied.sh."""

    def __init__(self, settings: KubeadmSettings, cluster: Cluster, version: Input[str]) -> None:
        path = f"{cluster.path}.distribution"
        parts: dict[str, dict[str, Any]] = {
            aspect: {f"{path}.{name}": settings.chosen(name) for name in names}
            for aspect, names in _SETTINGS.items()
        }
        parts["cluster"][f"{cluster.path}.dns_name (in the API's certificate)"] = cluster.names
        wanted: dict[str, Input[str]] = {
            aspect: Output.concat(*(digest(value, 8) for value in values.values()))
            for aspect, values in parts.items()
        }
        # Taking one of these out again does nothing.
        tokens = {"updates": settings.updates, "certificates": settings.renew_certificates}
        wanted |= {name: digest(token, 8) for name, token in tokens.items() if token} | {"version": version}
        # A release that applied settings only once has left those digests of them. It knew no dns_name.
        fixed = previous_state().first_record(f"{cluster.name}:fixed") or {}
        baseline: dict[str, Input[str]] = {
            aspect: Output.concat(*(fixed.get(key) or digest([], 8) for key in values))
            for aspect, values in parts.items()
        }
        baseline["version"] = fixed.get(f"{path}.version", "")
        self.wanted = {control: _words(wanted, control) for control in (True, False)}
        self.baseline = {control: _words(baseline, control) for control in (True, False)}
        """Where a node is that has no record of its own."""
