"""The ports that all Kubernetes distributions use."""

from rackwright.clouds.needs import MEMBERS, NODE_NETWORK, Flow
from rackwright.model.traffic import tcp, udp

API_PORT = 6443
NODE_PORTS = (tcp(30000, 32767), udp(30000, 32767))


def node_port_flows(*, has_load_balancers: bool) -> list[Flow]:
    """Return the flows that let a pod reach the node ports of any node, as Kubernetes promises.

    Load balancers of Services connect from addresses of their own, anywhere in the nodes' network.
    """
    if has_load_balancers:
        return [Flow(traffic, [NODE_NETWORK], MEMBERS) for traffic in NODE_PORTS]
    return [Flow(traffic, MEMBERS, MEMBERS, default_name="node-ports") for traffic in NODE_PORTS]
