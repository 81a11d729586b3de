"""The certificate of an `Ingress`: a `CertBot`, and the service that puts each renewal into a Secret."""

from collections.abc import Sequence

from pulumi import Output, Resource, ResourceOptions

from rackwright.addons.kubernetes.release import packaged_manifest
from rackwright.cert_bot import CertBot
from rackwright.clouds.base import Rule
from rackwright.control_plane import ControlPlane
from rackwright.distributions.kubernetes.client import APPLY
from rackwright.dns_zone import DnsZone
from rackwright.model.traffic import CONTROL, tcp
from rackwright.remote import Script
from rackwright.remote.maintenance import host_library
from rackwright.remote.meaning import QUIET
from rackwright.remote.script import source
from rackwright.services.certificates.settings import DELIVERY, IssuerSettings


class IngressCertificate:
    """Runs certbot on the bastion or, if the cluster has none, on its first control node."""

    ca_certificate: Output[str] | None
    delivered: Resource
    """The step after which the Secret `certificate` holds the certificate."""

    def __init__(
        self,
        name: str,
        component: Resource,
        control_plane: ControlPlane,
        *,
        namespace: str,
        domains: Sequence[str],
        zones: Sequence[DnsZone],
        issuer: IssuerSettings,
    ) -> None:
        builder = control_plane.builder
        cluster, client = builder.cluster, builder.provisioner.client()
        assert client is not None
        host, api = cluster.bastion.host if cluster.bastion else client.hosts[0], cluster.listeners[0]
        unit, opened = f"rackwright-{name}-certificate", []
        if cluster.bastion:
            firewall = builder.network.firewalls[CONTROL]
            opened = firewall.allow(name, [Rule(tcp(api.backend_port), cluster.bastion.firewall)], component)
            firewall.revoke_with(name, component, control_plane)
        bot = CertBot(
            name,
            host=host,
            dns=zones,
            certificates={name: domains},
            reload=[unit],
            opts=ResourceOptions(parent=component),
            **issuer.issuer_arguments(),
        )
        self.ca_certificate = bot.ca_certificate

        values = {"HOST": host.name, "UNIT": unit, "NAMESPACE": namespace}
        script = Script.packaged(DELIVERY, "addons/kubernetes/scripts/uncertify.sh", settings=(), **values)
        options = ResourceOptions(parent=component, deleted_with=control_plane, depends_on=[bot])
        removal = client.on_delete(
            f"{name}:delivery:removal", name, script, options, hosts=[host], meaning=QUIET
        )
        script = Script.packaged(
            *(APPLY, DELIVERY, "addons/kubernetes/scripts/certify.sh"),
            settings=(),
            MANIFEST=packaged_manifest("certificate", namespace=namespace),
            LIBRARY=host_library(),
            PROGRAM=source("addons/kubernetes/scripts/deliver.sh"),
            API=Output.format("{}:{}", cluster.endpoint.internal, api.port),
            CERTIFICATE=bot.folders[name],
            **values,
        )
        triggers = [host.id, *(cluster.backups.restore_triggers if cluster.backups else ())]
        after = [removal, bot, *opened]
        self.delivered = client.step(
            f"{name}:delivery", name, script, component, after, triggers, [host], meaning=QUIET
        )
