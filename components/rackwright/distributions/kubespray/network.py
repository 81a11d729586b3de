"""Infers from Kubespray's variables how the packets of its network plugin reach a node."""

from collections.abc import Mapping
from typing import Any

from rackwright.clouds.needs import CNI_INTERFACES, PodNetwork
from rackwright.distributions.kubernetes.ports import API_PORT
from rackwright.distributions.kubespray.settings import KubespraySettings
from rackwright.model.traffic import tcp

_KUBELET = tcp(10250)


def _encapsulates(variables: Mapping[str, Any]) -> bool:
    """Return whether no packet leaves a node with a pod's own address. The defaults here are Kubespray's."""
    plugin = variables.get("kube_network_plugin", "calico")
    if plugin == "calico":
        modes = variables.get("calico_vxlan_mode", "Always"), variables.get("calico_ipip_mode", "Never")
        return "Always" in modes and variables.get("nat_outgoing", True) is True
    if plugin == "flannel":
        return variables.get("flannel_backend_type", "vxlan") in ("vxlan", "wireguard")
    if plugin == "cilium":
        return variables.get("cilium_tunnel_mode", "vxlan") in ("vxlan", "geneve")
    if plugin == "kube-ovn":
        return bool(variables.get("kube_ovn_network_type", "geneve") == "geneve")
    return False


def pod_network(settings: KubespraySettings) -> PodNetwork:
    """Describe the pod network. By default, a plugin that is not known to encapsulate counts as routed."""
    routed = not _encapsulates(settings.variables) if settings.routed is None else settings.routed
    return PodNetwork(
        cidr=settings.pod_cidr,
        interfaces=[*CNI_INTERFACES, *settings.interfaces],
        routed=routed,
        node_services=[tcp(API_PORT), _KUBELET],
    )
