"""The Swarm distribution, and what it needs of a cloud."""

from collections.abc import Sequence
from typing import Unpack

from pulumi import Input

from rackwright.clouds.needs import MEMBERS, Flow, Listener, Needs
from rackwright.config import parse
from rackwright.distributions.base import Cluster, Distribution, Provisioner
from rackwright.distributions.swarm.daemon import API_PORT
from rackwright.distributions.swarm.provisioner import SwarmProvisioner
from rackwright.distributions.swarm.settings import SwarmArgs, SwarmSettings
from rackwright.model.traffic import CONTROL, Traffic, tcp, udp
from rackwright.remote import Script
from rackwright.remote.site import RANGES

_ESP = Traffic("50")
"""IP protocol 50, which carries the IPsec traffic of encrypted overlays."""


class Swarm(Distribution):
    """Docker Swarm on Debian, Ubuntu and CentOS-family hosts. The control nodes are its managers.

    Pass it to a `ControlPlane` as `distribution`. If a control node is already a manager, its swarm is
    adopted. The keyword arguments are its settings, which are checked at once and kept in `settings`.
    """

    def __init__(self, **arguments: Unpack[SwarmArgs]) -> None:
        self.settings = parse(SwarmSettings, arguments, "Swarm")

    def needs(self) -> Needs:
        """Return the swarm's open ports and CIDRs, and a listener for the Docker API if `tls_api` is set."""
        settings = self.settings
        between = [tcp(7946), udp(7946), udp(settings.data_path_port)]
        if any(network.encrypted for network in settings.networks.values()):
            between.append(_ESP)
        return Needs(
            flows=[Flow(tcp(2377), MEMBERS, [CONTROL]), *(Flow(each, MEMBERS, MEMBERS) for each in between)],
            listeners=[Listener("docker", API_PORT, API_PORT)] if settings.tls_api else [],
            enclosed_ranges=list(settings.ranges().values()),
            scheduling="availability",
        )

    def preflight_checks(self, role: str, node_ranges: Sequence[Input[str]]) -> list[Script]:
        """Return the script that refuses an existing host which Docker or the firewall would harm."""
        path = "distributions/swarm/scripts/survey.sh"
        return [Script.packaged(RANGES, path, IS_MANAGER=role == CONTROL, NODE_RANGES=node_ranges)]

    def plan(self, cluster: Cluster) -> Provisioner:
        """Return the provisioner that declares this swarm's steps."""
        return SwarmProvisioner(self.settings, cluster)
