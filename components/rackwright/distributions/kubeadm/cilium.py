"""Installs Cilium as a kubeadm cluster's CNI, from its own Helm chart."""

import re
from typing import Any

from pulumi import Resource, ResourceOptions

from rackwright.config import report
from rackwright.config.documents import as_json_data, merge
from rackwright.distributions.base import Cluster
from rackwright.distributions.kubeadm.settings import KubeadmSettings
from rackwright.model.outputs import derive
from rackwright.nodes.group import Group
from rackwright.remote.controller_step import ControllerStep
from rackwright.remote.meaning import Meaning
from rackwright.state.history import digest
from rackwright.state.previous import keep, previous_state

DEFAULT_VERSION = "1.20.5"


def _values(control_nodes: int) -> dict[str, Any]:
    """Return Rackwright's values for the chart. What they turn off would need more ports and images."""
    return {
        "ipam": {"mode": "kubernetes"},
        # kube-proxy stays, so the standard plugin has to provide the pods' host ports.
        "cni": {"chainingMode": "portmap", "exclusive": False},
        "operator": {"replicas": min(2, control_nodes)},
        "healthChecking": False,
        "endpointHealthChecking": {"enabled": False},
        "hubble": {"enabled": False},
        "envoy": {"enabled": False},
        "l7Proxy": False,
    }


def _minor(version: str) -> tuple[int, int]:
    major, minor, *_ = map(int, re.findall(r"\d+", version))
    return major, minor


def install(settings: KubeadmSettings, cluster: Cluster, control: Group, after: Resource) -> Resource:
    """Declare the step that installs Cilium, and upgrades it when its version or its values change."""
    cni, name = settings.cni, f"{cluster.name}:cilium"
    installed = previous_state().record(f"{name}:version")
    version = (cni.version or installed or DEFAULT_VERSION).removeprefix("v")
    (major, minor), (old_major, old_minor) = _minor(version), _minor(installed or version)
    if major != old_major or abs(minor - old_minor) > 1:
        report(
            f"{cluster.path}.distribution.cni.version",
            f"the cluster has Cilium {installed}, which can change by only one minor release at a time",
        )
    hosts, values = control.reachable(), derive(cni.values, as_json_data)
    arguments = {
        "owner": cluster.path,
        "release": "cilium",
        "namespace": "kube-system",
        "timeout_seconds": settings.ready_timeout_seconds,
        "chart": cni.chart,
        "version": version,
        "values": values.apply(lambda known: merge(_values(len(control.machines)), known)),
        # A new stack's joins wait for each node. Helm would also wait for the lost nodes of a snapshot.
        "waits": installed is not None,
    }
    step = ControllerStep(
        name,
        cluster.path,
        hosts,
        cluster.admin(control).request("helm.chart", **arguments),
        triggers=[digest([version, values])],
        meaning=Meaning(again="upgrades Cilium on all nodes", risky=["again"]),
        opts=ResourceOptions(parent=cluster.component, depends_on=[after]),
    )
    keep(f"{name}:version", version, cluster.component, step)
    return step
