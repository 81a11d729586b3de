"""Chooses the class for a kind of endpoint."""

from rackwright.cluster.endpoints.base import Endpoint, EndpointSpec
from rackwright.cluster.endpoints.delegated import CloudBalancer, External
from rackwright.cluster.endpoints.haproxy import BastionBalancer
from rackwright.cluster.endpoints.keepalived import FloatingAddress
from rackwright.config import refuse
from rackwright.nodes.bastion_host import BastionHost


def declare_endpoint(spec: EndpointSpec, bastion: BastionHost | None) -> Endpoint:
    """Declare an endpoint of the kind that its settings name."""
    match spec.settings.kind:
        case "bastion":
            if bastion is None:
                refuse(
                    f"{spec.name}.endpoint", "HAProxy needs a Bastion to run on. Add one, or use another kind"
                )
            return BastionBalancer(spec, bastion)
        case "floating-ip":
            return FloatingAddress(spec)
        case "octavia":
            return CloudBalancer(spec)
        case "external":
            return External(spec)
