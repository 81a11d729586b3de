"""The types in which a distribution states what it needs from a cloud, such as ports and a boot method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rackwright.clouds.boot import BootData, CloudInit
from rackwright.model.traffic import CONTROL, WORKERS, Traffic

MEMBERS = (CONTROL, WORKERS)
"""The roles whose machines are members of the cluster."""
NODE_NETWORK = "node-network"
"""A source of a `Flow` that means the nodes' whole network, which includes the cloud's load balancers."""

FLANNEL_INTERFACES = ("cni0", "flannel*")
CNI_INTERFACES = (
    *FLANNEL_INTERFACES,
    *("cali*", "tunl0", "vxlan.calico", "wireguard.cali"),  # Calico
    *("cilium_*", "lxc*"),  # Cilium
    *("kube-bridge", "tun-*"),  # kube-router
    *("ovn0", "ovn-k8s-mp*"),  # Kube-OVN and OVN-Kubernetes
    *("antrea-*", "weave", "mac0"),  # Antrea, Weave Net, and Kubespray's macvlan
)
"""The interfaces on which pods' packets reach a node, for the well-known CNIs."""


@dataclass(frozen=True)
class Flow:
    """Traffic that the firewalls must allow from some sources to the machines of some roles."""

    traffic: Traffic
    sources: Sequence[str]
    """Where the traffic comes from. Each item is a role, `NODE_NETWORK` or an IPv4 CIDR."""
    targets: Sequence[str]
    """The roles whose machines receive the traffic."""
    default_name: str | None = None
    """If it is set, only new clusters allow the traffic, and they remember that under this name.

    Upgrading the library then leaves the firewalls of running clusters as they are.
    """


@dataclass(frozen=True)
class Listener:
    """A TCP port of the cluster's endpoint, which leads to `backend_port` on the machines of `roles`."""

    name: str
    port: int
    backend_port: int
    roles: Sequence[str] = (CONTROL,)
    public: bool = True
    """Whether clients outside the cluster may connect. If false, only the cluster's own machines may."""
    health_path: str | None = None
    """The path of an HTTPS health check. Without one, a backend is healthy if it accepts a connection."""
    dns_names: Sequence[str] = ()
    """The DNS names that must point at the endpoint for this listener."""
    is_graceful: bool = False
    """Whether a backend that fails its health check may finish its connections."""


@dataclass(frozen=True, kw_only=True)
class PodNetwork:
    """How packets from pods arrive at a node. A host firewall trusts the pod CIDR only on these paths."""

    cidr: str
    interfaces: Sequence[str] = CNI_INTERFACES
    """The names of the CNI's interfaces. A final `*` matches any ending."""
    routed: bool = False
    """Whether pods' packets also arrive unencapsulated, on the node's own interface."""
    node_services: Sequence[Traffic] = ()
    """The ports of the node itself that those unencapsulated packets may reach."""


@dataclass(frozen=True)
class Minimum:
    """The smallest machine on which a distribution installs a node."""

    vcpus: int
    ram_mb: int


@dataclass(frozen=True, kw_only=True)
class Needs:
    """Everything that a distribution requires of the cloud, the firewalls and the endpoint."""

    flows: Sequence[Flow] = ()
    """The traffic that the firewalls must allow."""
    listeners: Sequence[Listener] = ()
    """The ports of the endpoint, with the API's first. Without any, the cluster has no endpoint."""
    endpoint: str = "floating-ip"
    """The kind of endpoint to use, unless the user chooses one."""
    boot: type[BootData] | tuple[type[BootData], ...] = CloudInit
    """The kind of boot data that machines get. Of several, the first that the cloud supports is used."""
    bastion: bool = False
    """Whether the distribution runs something on a Bastion."""
    domain: str | None = None
    """The cluster's DNS domain, if it needs one. The listeners' DNS names, and each node's name in this
    domain, must then resolve before the cluster is bootstrapped.
    """
    inner_ranges: Sequence[str] = ()
    """The CIDRs of containers and services. They must not overlap the nodes' network."""
    pod_network: PodNetwork | None = None
    """How packets from pods arrive at a node. Without it, a host firewall trusts `inner_ranges` on the
    interfaces of the well-known CNIs.
    """
    enclosed_ranges: Sequence[str] = ()
    """More CIDRs that must not overlap the nodes' network. Unlike with `inner_ranges`, no node sees a packet
    from them, so no firewall has to trust them.
    """
    closed: Sequence[Traffic] = ()
    """Ports that nodes listen on, but that no flow opens. A host firewall protects only the ports that it
    knows of, so it must be told about these.
    """
    address_pairs: Sequence[str] = ()
    """CIDRs from which nodes send packets without encapsulation."""
    extra_roles: Mapping[str, int] = field(default_factory=dict)
    """The number of machines for each additional role, such as a bootstrap node. These machines are set up
    like control nodes.
    """
    cloud_api: str | None = None
    """The kind of cloud API that the cluster will use, if any."""
    scheduling: str = "taints"
    """The name of the group setting that keeps workloads off nodes: `taints` or `availability`."""
    metadata: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Metadata for the machines of each role, on a cloud that supports it."""
    minimum: Mapping[str, Minimum] = field(default_factory=dict)
    """The smallest machine for each role that has a limit."""
    most_nodes: int | None = None
    """How many nodes the pod CIDR has subnets for, if the network plugin depends on those."""

    @property
    def boots(self) -> tuple[type[BootData], ...]:
        """`boot` as a tuple, in order of preference."""
        return self.boot if isinstance(self.boot, tuple) else (self.boot,)
