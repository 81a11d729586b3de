"""What a distribution asks of a cloud."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rackwright.clouds.boot import BootData, CloudInit
from rackwright.model.traffic import CONTROL, WORKERS, Traffic

MEMBERS = (CONTROL, WORKERS)
NODE_NETWORK = "node-network"
"""As a source: the whole network of the nodes, where the cloud's own balancers live."""

FLANNEL_INTERFACES = ("cni0", "flannel*")
CNI_INTERFACES = (
    *FLANNEL_INTERFACES,
    *("cali*", "tunl0", "vxlan.calico", "wireguard.cali"),  # Calico
    *("cilium_*", "lxc*"),  # Cilium
    *("kube-bridge", "tun-*"),  # kube-router
    *("ovn0", "ovn-k8s-mp*"),  # Kube-OVN and OVN-Kubernetes
    *("antrea-*", "weave", "mac0"),  # Antrea, Weave Net, and Kubespray's macvlan
)
"""The interfaces through which pods reach a node, under the well-known CNIs."""


@dataclass(frozen=True)
class Flow:
    traffic: Traffic
    sources: Sequence[str]
    """Roles, `NODE_NETWORK` or IPv4 ranges."""
    targets: Sequence[str]


@dataclass(frozen=True)
class Listener:
    """A TCP port of the cluster's endpoint."""

    name: str
    port: int
    backend_port: int
    roles: Sequence[str] = (CONTROL,)
    public: bool = True
    """Otherwise only the cluster's own machines may connect."""
    health_path: str | None = None
    """Asked over HTTPS. Without it, a backend is healthy if it accepts a connection."""
    dns_names: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class PodNetwork:
    """Where a node sees packets from pods. A firewall on the node trusts the pods' CIDR only there."""

    cidr: str
    interfaces: Sequence[str] = CNI_INTERFACES
    """The names of the CNI's interfaces. A final `*` stands for any ending."""
    routed: bool = False
    """Whether pods' packets also arrive unencapsulated, on the node's own interface."""
    node_services: Sequence[Traffic] = ()
    """What such packets may reach on the node itself."""


@dataclass(frozen=True, kw_only=True)
class Needs:
    flows: Sequence[Flow] = ()
    listeners: Sequence[Listener] = ()
    """The first is the API. With none, the cluster has no endpoint."""
    endpoint: str = "floating-ip"
    """Its kind, unless the user names one."""
    boot: type[BootData] | tuple[type[BootData], ...] = CloudInit
    """Of several, the first that the cloud can do."""
    bastion: bool = False
    """Whether the distribution runs something on a Bastion."""
    domain: str | None = None
    """With one, the listeners' names and each node's name in it must resolve before the cluster forms."""
    inner_ranges: Sequence[str] = ()
    """The ranges of containers and services, which must not overlap the nodes'."""
    pod_network: PodNetwork | None = None
    """Without it, a firewall on the nodes trusts `inner_ranges` on the interfaces of well-known CNIs."""
    enclosed_ranges: Sequence[str] = ()
    """Like `inner_ranges`, but no node sees a packet from them, so no firewall need trust them."""
    closed: Sequence[Traffic] = ()
    """What else nodes listen on. A firewall that guards only the cluster's ports must guard these too."""
    address_pairs: Sequence[str] = ()
    """Ranges that nodes send from without encapsulation."""
    extra_roles: Mapping[str, int] = field(default_factory=dict)
    """How many machines of each further role, such as a bootstrap node. They are like control nodes."""
    cloud_api: str | None = None
    """The kind of cloud API that the cluster will use, if any."""
    scheduling: str = "taints"
    """The setting of a group that keeps work off its nodes: `taints` or `availability`."""
    metadata: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By role, for a cloud whose machines have metadata."""

    @property
    def boots(self) -> tuple[type[BootData], ...]:
        return self.boot if isinstance(self.boot, tuple) else (self.boot,)
