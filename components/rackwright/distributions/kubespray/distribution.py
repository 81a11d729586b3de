"""The Kubespray distribution, and what it needs of a cloud."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from pulumi import Input

from rackwright.clouds.needs import MEMBERS, Flow, Listener, Minimum, Needs
from rackwright.config import extras, parse
from rackwright.distributions.base import Cluster, Distribution, Provisioner
from rackwright.distributions.kubernetes import foreign_node
from rackwright.distributions.kubernetes.ports import API_PORT, NODE_PORTS, node_port_flows
from rackwright.distributions.kubespray.network import pod_network
from rackwright.distributions.kubespray.provisioner import KubesprayProvisioner
from rackwright.distributions.kubespray.settings import KubesprayArgs, KubespraySettings
from rackwright.model.traffic import CONTROL, WORKERS, Traffic, tcp
from rackwright.remote import Script

_SMALLEST = {CONTROL: Minimum(vcpus=1, ram_mb=1500), WORKERS: Minimum(vcpus=1, ram_mb=1024)}
_MEMORY_CHECK = {"ignore_assert_errors", "minimal_master_memory_mb", "minimal_node_memory_mb"}
"""The variables that change what Kubespray demands of a machine."""


class Kubespray(Distribution):
    """Kubernetes, set up by Kubespray's playbooks, on Flatcar, Debian, Ubuntu and CentOS-family hosts.

    Pass it to a `ControlPlane` as `distribution`. Its keyword arguments are its settings, which are checked
    at once and kept in `settings`. Unless `awx` is set, the playbooks run on this machine, which needs git
    and the extra `rackwright[kubespray]`.
    """

    def __init__(self, **arguments: Unpack[KubesprayArgs]) -> None:
        self.settings = parse(KubespraySettings, arguments, "Kubespray")
        if not self.settings.awx:
            extras.require("kubespray", "Kubespray")

    def needs(self) -> Needs:
        """Return the cluster's open ports, API listener and pod network, and any use of the cloud's API."""
        settings = self.settings
        pod_traffic = [traffic for each in settings.traffic for traffic in each.traffic] or [Traffic("any")]
        cidrs = [settings.service_cidr, settings.pod_cidr]
        flows = [
            Flow(tcp(API_PORT), MEMBERS, [CONTROL]),
            Flow(tcp(2379, 2380), [CONTROL], [CONTROL]),
            Flow(tcp(10250), MEMBERS, MEMBERS),
            *(Flow(traffic, MEMBERS, MEMBERS) for traffic in pod_traffic),
        ]
        # Only an explicit `routed: false` drops this rule, and not the value inferred from the variables,
        # because upgrading the library must delete no rule of a security group.
        if settings.routed is not False:
            flows.append(Flow(Traffic("any"), [settings.pod_cidr], MEMBERS))
        flows += node_port_flows(has_load_balancers=bool(settings.cloud_controller))
        return Needs(
            flows=flows,
            listeners=[Listener("api", API_PORT, API_PORT, health_path="/readyz")],
            inner_ranges=cidrs,
            pod_network=pod_network(settings),
            closed=[*NODE_PORTS, tcp(10256, 10259)],
            address_pairs=cidrs,
            cloud_api="OpenStack" if settings.cloud_controller else None,
            minimum={} if settings.variables.keys() & _MEMORY_CHECK else _SMALLEST,
        )

    def needs_of(self, cloud: str, cluster: str) -> Needs:
        """Return `needs()`, with server metadata that names each machine's cluster and role."""
        metadata = {
            role: {"kubernetes.cluster.name": cloud, "kubernetes_cluster_role": word}
            for role, word in ((CONTROL, "control_plane"), (WORKERS, "node"))
        }
        return replace(self.needs(), metadata=metadata)

    def preflight_checks(self, role: str, node_ranges: Sequence[Input[str]]) -> list[Script]:
        """Return the script that refuses an existing host which is a node of another cluster."""
        return [foreign_node.check(role)]

    def plan(self, cluster: Cluster) -> Provisioner:
        """Return the provisioner that declares this cluster's steps."""
        return KubesprayProvisioner(self.settings, cluster)
