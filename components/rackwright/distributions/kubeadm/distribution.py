"""The Kubeadm distribution, and what it needs of a cloud."""

import copy
from collections.abc import Sequence
from typing import Unpack

from pulumi import Input

from rackwright.clouds.needs import (
    CNI_INTERFACES,
    FLANNEL_INTERFACES,
    MEMBERS,
    Flow,
    Listener,
    Minimum,
    Needs,
    PodNetwork,
)
from rackwright.config import parse
from rackwright.config.types import subnets_in
from rackwright.distributions.base import Cluster, Distribution, Provisioner
from rackwright.distributions.kubeadm import adoption
from rackwright.distributions.kubeadm.flags import flags_of
from rackwright.distributions.kubeadm.provisioner import KubeadmProvisioner
from rackwright.distributions.kubeadm.settings import Cni, KubeadmArgs, KubeadmSettings
from rackwright.distributions.kubernetes import foreign_node
from rackwright.distributions.kubernetes.ports import API_PORT, NODE_PORTS, node_port_flows
from rackwright.model.traffic import CONTROL, Traffic, tcp, udp
from rackwright.remote import Script

_KUBELET = tcp(10250)
_KUBE_PROXY_HEALTH = tcp(10256)


class Kubeadm(Distribution):
    """Kubernetes, set up by kubeadm on Debian, Ubuntu and CentOS-family hosts.

    The cluster uses containerd and stacked etcd. Pass this to a `ControlPlane` as `distribution`. Its keyword
    arguments are its settings, which are checked at once and kept in `settings`.
    """

    def __init__(self, **arguments: Unpack[KubeadmArgs]) -> None:
        self.settings = parse(KubeadmSettings, arguments, "Kubeadm")

    def _pod_traffic(self) -> list[Traffic]:
        """Return the traffic that the CNI sends between nodes."""
        cni = self.settings.cni
        named = [traffic for each in cni.traffic for traffic in each.traffic]
        return [udp(8472), *named] if cni.is_ours else named or [Traffic("any")]

    def _pod_network(self) -> PodNetwork:
        cni = self.settings.cni
        return PodNetwork(
            cidr=self.settings.pod_cidr,
            interfaces=FLANNEL_INTERFACES if cni.kind == "flannel" else [*CNI_INTERFACES, *cni.interfaces],
            routed=cni.routed,
            node_services=[tcp(API_PORT), _KUBELET],
        )

    def _smallest_control_node(self) -> Minimum:
        """Return what kubeadm's preflight checks demand, apart from those that the user has it ignore."""
        ignored = {
            name.strip().lower() for each in self.settings.ignore_preflight_errors for name in each.split(",")
        }
        return Minimum(
            vcpus=0 if ignored & {"all", "numcpu"} else 2, ram_mb=0 if ignored & {"all", "mem"} else 1700
        )

    def _most_nodes(self) -> int | None:
        settings = self.settings
        flags = flags_of(settings.cluster_configuration.get("controllerManager"))
        prefix = str(flags.get("node-cidr-mask-size") or flags.get("node-cidr-mask-size-ipv4") or 24)
        if not settings.cni.is_ours or not prefix.isdecimal():
            return None
        return subnets_in(settings.pod_cidr, int(prefix))

    def needs(self) -> Needs:
        """Return the cluster's open ports, API listener and pod network, and any use of the cloud's API."""
        settings = self.settings
        flows = [
            Flow(tcp(API_PORT), MEMBERS, [CONTROL]),
            Flow(tcp(2379, 2380), [CONTROL], [CONTROL]),
            Flow(_KUBELET, [CONTROL], MEMBERS),
            *(Flow(traffic, MEMBERS, MEMBERS) for traffic in self._pod_traffic()),
        ]
        if settings.cni.routed:
            flows.append(Flow(Traffic("any"), [settings.pod_cidr], MEMBERS))
        flows += node_port_flows(has_load_balancers=bool(settings.cloud_controller))
        return Needs(
            flows=flows,
            listeners=[Listener("api", API_PORT, API_PORT, health_path="/readyz")],
            inner_ranges=[settings.pod_cidr, settings.service_cidr],
            pod_network=self._pod_network(),
            closed=[*NODE_PORTS, _KUBE_PROXY_HEALTH],
            address_pairs=[settings.pod_cidr] if settings.cni.routed else [],
            cloud_api="OpenStack" if settings.cloud_controller else None,
            minimum={CONTROL: self._smallest_control_node()},
            most_nodes=self._most_nodes(),
        )

    def needs_of(self, cloud: str, cluster: str) -> Needs:
        """Return `needs`, but admit any CNI's traffic until an adopted cluster's own has been retired."""
        if not (self.settings.cni.is_ours and adoption.has_own_cni(cluster)):
            return self.needs()
        meanwhile = copy.copy(self)
        meanwhile.settings = self.settings.model_copy(update={"cni": Cni(kind="existing", routed=True)})
        return meanwhile.needs()

    def preflight_checks(self, role: str, node_ranges: Sequence[Input[str]]) -> list[Script]:
        """Return the script that refuses an existing host which is a node of another cluster."""
        return [foreign_node.check(role)]

    def adoption_checks(self, role: str) -> list[Script]:
        """Return the script that accepts a running kubeadm node too."""
        return [Script.packaged("distributions/kubeadm/scripts/adoptable.sh").then(foreign_node.check(role))]

    def plan(self, cluster: Cluster) -> Provisioner:
        """Return the provisioner that declares this cluster's steps."""
        return KubeadmProvisioner(self.settings, cluster)
