"""The OpenShift distribution, and what it needs of a cloud."""

from dataclasses import replace
from typing import Unpack

from rackwright.clouds.boot import Ignition, Ipxe
from rackwright.clouds.needs import MEMBERS, Flow, Listener, Needs
from rackwright.config import parse, refuse
from rackwright.config.types import subnets_in
from rackwright.distributions.base import Cluster, Distribution, Provisioner
from rackwright.distributions.kubernetes.ports import API_PORT
from rackwright.distributions.openshift.install import BOOTSTRAP, is_bootstrapped
from rackwright.distributions.openshift.provisioner import OpenShiftProvisioner
from rackwright.distributions.openshift.settings import OVN_RANGES, OpenShiftArgs, OpenShiftSettings
from rackwright.model.traffic import CONTROL, Traffic

_MACHINE_CONFIG_PORT = 22623


class OpenShift(Distribution):
    """OpenShift or OKD on CoreOS, as a user-provisioned install.

    Pass it as `distribution` to a `ControlPlane` that has three nodes and a `Bastion`. The machines boot from
    the bastion, and steps cannot log in to them. Its keyword arguments are its settings, which are checked at
    once and kept in `settings`.
    """

    def __init__(self, **arguments: Unpack[OpenShiftArgs]) -> None:
        self.settings = parse(OpenShiftSettings, arguments, "OpenShift")

    def needs(self) -> Needs:
        """Return the needs of a new cluster: its listeners, DNS names, bastion and bootstrap node."""
        settings, domain = self.settings, self.settings.domain
        everyone, serving = (*MEMBERS, BOOTSTRAP), (CONTROL, BOOTSTRAP)
        config = _MACHINE_CONFIG_PORT
        return Needs(
            flows=[Flow(Traffic("any"), everyone, everyone)],
            listeners=[
                Listener(
                    "api", API_PORT, API_PORT, serving, health_path="/readyz", dns_names=[f"api.{domain}"]
                ),
                Listener(
                    "machine-config", config, config, serving, public=False, dns_names=[f"api-int.{domain}"]
                ),
                # Any node may run the router. Only those that do pass the health check.
                Listener("http", 80, 80, MEMBERS),
                Listener("https", 443, 443, MEMBERS, dns_names=[f"*.apps.{domain}"]),
            ],
            endpoint="bastion",
            boot=(Ignition, Ipxe),
            bastion=True,
            domain=domain,
            inner_ranges=[settings.pod_cidr, settings.service_cidr],
            enclosed_ranges=OVN_RANGES,
            extra_roles={BOOTSTRAP: 1},
            most_nodes=subnets_in(settings.pod_cidr, settings.host_prefix),
        )

    def needs_of(self, cloud: str, cluster: str) -> Needs:
        """Return `needs()`, without the bootstrap node once the cluster has been bootstrapped.

        Refuse `bootstrap: false` for a cluster that has not been.
        """
        if is_bootstrapped(cluster):
            return replace(self.needs(), extra_roles={BOOTSTRAP: 0})
        if not self.settings.bootstrap:
            refuse("OpenShift.bootstrap", f"{cluster} has not been installed. To install it, leave this out")
        return self.needs()

    def plan(self, cluster: Cluster) -> Provisioner:
        """Return the provisioner that declares this cluster's steps."""
        return OpenShiftProvisioner(self.settings, cluster)
