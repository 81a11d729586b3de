"""Hashes of the settings that are applied to running nodes, from which a node tells what it still lacks.

The settings are divided into parts, such as `kubelet` and `proxy`. Each node records the hash that it has
reached for each part; see scripts/applied.sh.
"""

from collections.abc import Mapping
from typing import Any

from pulumi import Input, Output

from rackwright.distributions.base import Cluster
from rackwright.distributions.kubeadm.settings import KubeadmSettings
from rackwright.model.outputs import gather
from rackwright.state.history import digest
from rackwright.state.migrations import config_hashes_of_0_1

_SETTINGS_BY_PART = {
    "cluster": ("api_names", "cluster_configuration"),
    "proxy": ("kube_proxy_configuration",),
    "kubelet": ("kubelet_configuration", "kubelet_args"),
}
"""The settings that make up each part."""
_WORKER_PARTS = ("version", "kubelet", "updates")
"""The parts that apply to workers. All parts apply to control nodes."""


def _pairs(hashes: Mapping[str, Input[str]], control: bool) -> Output[str]:
    """Return the hashes that apply to a control node or a worker, as space-separated `PART=HASH` pairs."""
    applicable = {name: value for name, value in hashes.items() if control or name in _WORKER_PARTS}
    return Output.unsecret(gather(applicable)).apply(
        lambda known: " ".join(map("=".join, sorted(known.items())))
    )


class ConfigHashes:
    """The hashes of one cluster's settings. The part `version` holds the version itself."""

    def __init__(self, settings: KubeadmSettings, cluster: Cluster, version: Input[str]) -> None:
        path = f"{cluster.path}.distribution"
        parts: dict[str, dict[str, Any]] = {
            part: {f"{path}.{name}": settings.chosen(name) for name in names}
            for part, names in _SETTINGS_BY_PART.items()
        }
        parts["cluster"][f"{cluster.path}.dns_name (in the API's certificate)"] = cluster.names
        wanted: dict[str, Input[str]] = {
            part: Output.concat(*(digest(value, 8) for value in values.values()))
            for part, values in parts.items()
        }
        # An unset value is left out, so that removing one of these settings does nothing.
        tokens = {"updates": settings.updates, "certificates": settings.renew_certificates}
        wanted |= {name: digest(token, 8) for name, token in tokens.items() if token} | {"version": version}
        baseline = config_hashes_of_0_1(cluster.name, parts, f"{path}.version")
        self.wanted = {control: _pairs(wanted, control) for control in (True, False)}
        """The pairs that a node should reach, keyed by whether it is a control node."""
        self.baseline = {control: _pairs(baseline, control) for control in (True, False)}
        """The pairs to assume for a node that has no record of its own, keyed in the same way."""
