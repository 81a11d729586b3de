"""Certificates for OpenShift's routes and API, which the bastion keeps renewed."""

from collections.abc import Sequence
from typing import Unpack

from pulumi import ComponentResource, Output, ResourceOptions

from rackwright.addons.openshift.cluster import provisioner_of
from rackwright.cert_bot import CertBot
from rackwright.config import parse
from rackwright.config.keys import Certificates
from rackwright.config.types import Deferred
from rackwright.control_plane import ControlPlane
from rackwright.distributions.kubernetes.client import APPLY
from rackwright.distributions.openshift.provisioner import AGENT
from rackwright.dns_zone import DnsZone
from rackwright.model.node_plan import checked_name
from rackwright.remote import Script
from rackwright.remote.maintenance import host_library
from rackwright.remote.meaning import QUIET
from rackwright.remote.script import source
from rackwright.services.certificates.settings import DELIVERY, IssuerArgs, IssuerSettings
from rackwright.state.history import digest

_UNIT = "rackwright-openshift-certificates"


class ClusterCertificateSettings(IssuerSettings):
    """The settings of `ClusterCertificates`: a `CertBot`'s issuer settings, and `ca_certificates`."""

    ca_certificates: Deferred[Certificates] | None = None
    """The root certificates of an ACME server that is not publicly trusted. They are added to the cluster's
    trusted CA bundle.
    """


class ClusterCertificateArgs(IssuerArgs, total=False):
    """The keyword arguments of `ClusterCertificates`. `ClusterCertificateSettings` describes them."""

    ca_certificates: str


class ClusterCertificates(ComponentResource):
    """Certificates for an OpenShift cluster's default ingress (`*.apps`) and its API's public name (`api`).

    It runs a `CertBot` on the bastion, which delivers each renewal to the cluster. Removing the component
    returns the cluster to its own certificates.

    `control_plane` must run `OpenShift`. `dns` is the zone, or the zones, in which the names are validated.
    """

    ca_certificate: Output[str] | None
    """The certificate of the private CA, or None if no private CA issues the certificates."""

    def __init__(
        self,
        name: str,
        *,
        control_plane: ControlPlane,
        dns: DnsZone | Sequence[DnsZone] = (),
        opts: ResourceOptions | None = None,
        **arguments: Unpack[ClusterCertificateArgs],
    ) -> None:
        settings = parse(ClusterCertificateSettings, arguments, checked_name(name))
        provisioner = provisioner_of(control_plane, name)
        super().__init__("rackwright:openshift:ClusterCertificates", name, None, opts)
        client, domain, cluster = provisioner.client(), provisioner.settings.domain, provisioner.cluster
        (bastion,) = client.hosts
        bot = CertBot(
            name,
            host=bastion,
            dns=dns,
            certificates={"openshift-api": [f"api.{domain}"], "openshift-apps": [f"*.apps.{domain}"]},
            reload=[_UNIT],
            opts=ResourceOptions(parent=self),
            **settings.issuer_arguments(),
        )
        self.ca_certificate = bot.ca_certificate
        roots = [each for each in (bot.ca_certificate, settings.ca_certificates) if each is not None]
        trusted = Output.concat(*roots, *cluster.site.ca_certificates) if roots else ""
        script = Script.packaged(DELIVERY, "addons/openshift/scripts/uncertify.sh", UNIT=_UNIT)
        options = ResourceOptions(parent=self, deleted_with=cluster.component, depends_on=[bot])
        removal = client.on_delete(f"{name}:cluster:removal", name, script, options, meaning=QUIET)
        script = Script.packaged(
            *(APPLY, DELIVERY, "addons/openshift/scripts/certify.sh"),
            MANIFEST=source("distributions/openshift/manifests/certificates.yaml"),
            LIBRARY=host_library(),
            PROGRAM=source("addons/openshift/scripts/deliver.sh"),
            UNIT=_UNIT,
            FOLDER=AGENT,
            DOMAIN=domain,
            TRUSTED=trusted,
        )
        client.step(f"{name}:cluster", name, script, self, [removal, bot], [bastion.id, digest(trusted)])
        self.register_outputs({"ca_certificate": self.ca_certificate})
