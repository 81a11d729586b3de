"""The `Ingress` component."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, Self, TypedDict, Unpack

from pulumi import ComponentResource, Input, Output, Resource, ResourceOptions
from pydantic import BeforeValidator, Field, model_validator

from rackwright.addons.kubernetes.ingress_certificate import IngressCertificate
from rackwright.addons.kubernetes.release import TIMEOUT_SECONDS, Release, packaged_manifest, security_of
from rackwright.clouds.base import EndpointAddress
from rackwright.clouds.needs import Listener
from rackwright.cluster.endpoints.base import EndpointSettings, EndpointSpec
from rackwright.cluster.endpoints.kinds import declare_endpoint
from rackwright.config import Model, parse
from rackwright.config.types import Cidr, Deferred, Image, Many, Positive, Url, is_address, unless_off
from rackwright.control_plane import ControlPlane
from rackwright.dns_zone import DnsZone
from rackwright.model.node_plan import checked_name
from rackwright.model.traffic import WORKERS
from rackwright.services.certificates.settings import Domains, IssuerArgs, IssuerSettings
from rackwright.worker_pool import WorkerPool

_GATEWAY_API = "https://github.com/kubernetes-sigs/gateway-api/releases/download/v1.5.1/standard-install.yaml"
_HEALTH_PATH = "/.rackwright/ready"
_LISTENERS = (
    Listener("https", 443, 443, roles=(WORKERS,), health_path=_HEALTH_PATH, is_graceful=True),
    Listener("http", 80, 80, roles=(WORKERS,), is_graceful=True),
)


class IngressSettings(Model):
    """The settings of an `Ingress`."""

    domains: Annotated[Domains, Field(min_length=1)]
    """The whole DNS names to serve, such as `www.example.org` or `*.example.org`."""
    allow_from: Annotated[Many[Deferred[Cidr]], Field(min_length=1)]
    """The CIDRs that may reach ports 80 and 443. For everyone, give `0.0.0.0/0`."""
    endpoint: EndpointSettings = EndpointSettings()
    """What provides the public address. The kinds are those of a control plane's endpoint, and `floating-ip`
    runs keepalived on the pool.
    """
    certificate: IssuerSettings = IssuerSettings()
    """How the certificate is issued. By default it comes from Let's Encrypt."""
    image: Image = "docker.io/library/traefik:v3.7.9"
    """Traefik's container image."""
    gateway_api: Annotated[
        Url | Literal[False], BeforeValidator(lambda value: unless_off(value) or False)
    ] = _GATEWAY_API
    """The URL of the Gateway API's definitions, or `false` if the cluster gets them in another way."""
    timeout_seconds: Positive = TIMEOUT_SECONDS
    """How long Traefik may take to become ready on all nodes before it is rolled back, in seconds."""

    @model_validator(mode="after")
    def _has_the_usual_ports(self) -> Self:
        if self.endpoint.port:
            raise ValueError("Leave endpoint.port out: an ingress has the ports 80 and 443")
        return self


class IngressArgs(TypedDict, total=False):
    """The keyword arguments of `Ingress`. `IngressSettings` describes them."""

    domains: Sequence[str]
    allow_from: Sequence[Input[str]]
    endpoint: str | EndpointSettings | Mapping[str, Any]
    certificate: IssuerSettings | IssuerArgs
    image: str
    gateway_api: str | Literal[False]
    timeout_seconds: int


class Ingress(ComponentResource):
    """HTTPS for a Kubernetes cluster's apps: Traefik as a Gateway API controller, behind a public address.

    Traefik runs on every node of `pool`, which belongs to `control_plane`. An HTTPRoute names the Gateway
    that has this component's name, in `namespace`. Port 80 redirects to HTTPS. Each of `domains` gets a
    record in the zone of `dns` that holds it. They share one certificate, which renews by itself. The other
    keyword arguments, apart from Pulumi's `opts`, are the fields of `IngressSettings`.
    """

    address: Output[str]
    """The public address."""
    namespace: str
    """The namespace of the Gateway, which is `rackwright-` followed by the component's name."""
    ca_certificate: Output[str] | None
    """The certificate of the private CA, or None if no private CA issues the certificate."""

    def __init__(
        self,
        name: str,
        *,
        control_plane: ControlPlane,
        pool: WorkerPool,
        dns: DnsZone | Sequence[DnsZone] = (),
        opts: ResourceOptions | None = None,
        **arguments: Unpack[IngressArgs],
    ) -> None:
        settings = parse(IngressSettings, arguments, checked_name(name))
        security_of(control_plane, name)
        control_plane.builder.claim_web_ports(pool.group, name)
        super().__init__("rackwright:kubernetes:Ingress", name, None, opts)
        zones = [dns] if isinstance(dns, DnsZone) else list(dns)
        self.namespace = f"rackwright-{name}"[:63].rstrip("-")

        address, backends = self._expose(name, settings, control_plane, pool)
        self.address = Output.from_input(address.public)
        for domain in settings.domains:
            if holding := [zone for zone in zones if zone.holds(domain)]:
                nearest = max(holding, key=lambda zone: len(zone.domain))
                nearest.add_addresses([(f"{domain}.", address.public)], f"{name}.domains")
        certificate = IngressCertificate(
            name,
            self,
            control_plane,
            namespace=self.namespace,
            domains=settings.domains,
            zones=zones,
            issuer=settings.certificate,
        )
        self.ca_certificate = certificate.ca_certificate

        release = Release(
            name,
            self,
            control_plane,
            release=name,
            namespace=self.namespace,
            timeout_seconds=settings.timeout_seconds,
            opts=ResourceOptions.merge(opts, ResourceOptions(depends_on=[certificate.delivered, *backends])),
        )

        def traefik(public: str) -> str:
            values = {
                "name": name,
                "namespace": self.namespace,
                "pool": pool.group.name,
                "image": settings.image,
            }
            kind = "ip" if is_address(public) else "hostname"
            return packaged_manifest(
                "traefik", health_path=_HEALTH_PATH, address=public, address_kind=kind, **values
            )

        release.install(
            "manifests",
            [settings.chosen("image", "gateway_api"), pool.group.name, self.address],
            texts=[self.address.apply(traefik)],
            urls=[],
            definitions_url=settings.gateway_api or "",
        )
        self.register_outputs({"address": self.address, "ca_certificate": self.ca_certificate})

    def _expose(
        self, name: str, settings: IngressSettings, control_plane: ControlPlane, pool: WorkerPool
    ) -> tuple[EndpointAddress, list[Resource]]:
        """Declare the endpoint. Return its address, and the resources after which it leads to the pool."""
        builder = control_plane.builder
        cloud, firewalls = builder.cloud, builder.network.firewalls
        spec = EndpointSpec(
            name=name,
            parent=self,
            cloud=cloud,
            settings=settings.endpoint,
            listeners=_LISTENERS,
            allow_from=[*settings.allow_from, *cloud.hairpin_sources(is_needed=False)],
            firewalls=firewalls,
            holders=WORKERS,
            outlived_by=control_plane,
        )
        endpoint = declare_endpoint(spec, builder.cluster.bastion)
        for shared in endpoint.address_pairs(WORKERS):
            pool.group.shared_addresses.add(shared, name)
        rules = firewalls[WORKERS].allow(name, endpoint.rules(WORKERS), self)
        firewalls[WORKERS].revoke_with(name, self, control_plane)
        backends = endpoint.serve(replace(pool.group, name=name, component=self))
        return endpoint.address, [*endpoint.address.ready, *rules, *backends]
