"""The Kubeadm distribution, and what it needs of a cloud."""

from typing import Unpack

from rackwright.config import parse
from rackwright.distribution import Cluster, Distribution, Formation
from rackwright.kubeadm.formation import KubeadmFormation
from rackwright.kubeadm.settings import KubeadmArgs, KubeadmSettings
from rackwright.kubernetes.ports import API_PORT, NODE_PORTS
from rackwright.needs import MEMBERS, NODE_NETWORK, Flow, Listener, Needs
from rackwright.traffic import CONTROL, Traffic, tcp, udp

_KUBE_PROXY_HEALTH = tcp(10256)


class Kubeadm(Distribution):
    """Kubernetes on Debian, Ubuntu and CentOS-family hosts."""

    def __init__(self, **arguments: Unpack[KubeadmArgs]) -> None:
        self.settings = parse(KubeadmSettings, arguments, "Kubeadm")

    def _pod_traffic(self) -> list[Traffic]:
        cni = self.settings.cni
        if cni.kind == "flannel":
            return [udp(8472)]
        return [traffic for each in cni.traffic for traffic in each.traffic] or [Traffic("any")]

    def needs(self) -> Needs:
        settings = self.settings
        flows = [
            Flow(tcp(API_PORT), MEMBERS, [CONTROL]),
            Flow(tcp(2379, 2380), [CONTROL], [CONTROL]),
            Flow(tcp(10250), [CONTROL], MEMBERS),
            *(Flow(traffic, MEMBERS, MEMBERS) for traffic in self._pod_traffic()),
        ]
        if settings.cni.routed:
            flows.append(Flow(Traffic("any"), [settings.pod_cidr], MEMBERS))
        if settings.cloud_controller:
            flows += [Flow(traffic, [NODE_NETWORK], MEMBERS) for traffic in NODE_PORTS]
        return Needs(
            flows=flows,
            listeners=[Listener("api", API_PORT, API_PORT, health_path="/readyz")],
            inner_ranges=[settings.pod_cidr, settings.service_cidr],
            closed=[*NODE_PORTS, _KUBE_PROXY_HEALTH],
            address_pairs=[settings.pod_cidr] if settings.cni.routed else [],
            cloud_api="OpenStack" if settings.cloud_controller else None,
        )

    def plan(self, cluster: Cluster) -> Formation:
        return KubeadmFormation(self.settings, cluster)
