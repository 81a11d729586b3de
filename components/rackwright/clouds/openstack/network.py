"""Creates or finds the network that every machine is on, and its route to an external network."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from pulumi import Input, Output, Resource, ResourceOptions
from pulumi_openstack import networking

from rackwright.clouds.openstack.api import Record
from rackwright.clouds.openstack.lookup import Attachment
from rackwright.clouds.openstack.project import Project
from rackwright.config import refuse, report
from rackwright.config.types import is_address, subnets_in
from rackwright.model.outputs import now_or_later
from rackwright.state.history import keep_fixed
from rackwright.state.previous import previous_state


def _gateway_cidr(fixed_ips: Sequence[Record] | None, key: str = "ip_address") -> str:
    """Return a router's public IPv4 address as a CIDR. If it has none, return one that matches no sender."""
    addresses = [each.get(key) or "" for each in fixed_ips or ()]
    return next(filter(is_address, addresses), "0.0.0.0") + "/32"


class NodeNetwork:
    """The machines' network and subnet, with their router and the external network for floating IPs."""

    primary: Attachment
    """The network and subnet of every machine's first port."""
    subnet_id: Input[str]
    cidr: Input[str]

    def __init__(self, project: Project, parent: Resource) -> None:
        self._project, self._parent = project, parent
        self.others: Sequence[Attachment] = []
        """The other networks that the setting `network` matches. Every machine gets a port on each."""
        self.routed: list[Resource] = []
        """The router interface, if one is declared. Floating IPs and new servers must wait for it."""
        settings, path = project.settings, project.name
        router = project.lookup.one("routers", settings.router, f"{path}.router") if settings.router else None
        if settings.network:
            self._find()
        else:
            self._create()
        if settings.network and not settings.create_router and isinstance(self.primary.network_id, str):
            router = project.lookup.router_of(self.primary.network_id)
        self.external = self._external_network(router)
        """The external network, or None on a provider network."""
        self.gateway: Input[str] | None = None
        """The router's public address as a CIDR, if there is a known router."""
        self.known_gateway: str | None = None
        """`gateway` as plain text, unless this run creates the router."""
        if router:
            fixed_ips = (router["external_gateway_info"] or {}).get("external_fixed_ips")
            self.gateway = self.known_gateway = _gateway_cidr(fixed_ips)
        if self.external and (settings.create_router or not settings.network):
            self._route(router["id"] if router else self._create_router(self.external["id"]))

    def _find(self) -> None:
        lookup, path = self._project.lookup, f"{self._project.name}.network"
        assert self._project.settings.network
        found, *self.others = lookup.networks(self._project.settings.network, path)
        self.subnet_id = found.subnet_id or now_or_later(
            found.network_id, lambda known: lookup.first_subnet(known, path)["id"]
        )
        self.cidr = now_or_later(self.subnet_id, lambda known: lookup.subnet(known, path)["cidr"])
        self.primary = replace(found, subnet_id=self.subnet_id)

    def _create(self) -> None:
        project, name = self._project, self._project.name
        network = networking.Network(
            f"{name}:network", **project.name_and_tags(name), opts=project.options(self._parent)
        )
        subnet = networking.Subnet(
            f"{name}:subnet",
            **project.name_and_tags(name),
            network_id=network.id,
            cidr=project.settings.cidr,
            ip_version=4,
            dns_nameservers=list(project.settings.dns_servers),
            opts=project.options(self._parent, ignore_changes=["cidr"]),
        )
        keep_fixed(f"{name}:fixed-range", {f"{name}.cidr": project.settings.cidr}, self._parent, [subnet])
        self.subnet_id, self.cidr = subnet.id, project.settings.cidr
        self.primary = Attachment(network.id, subnet.id)

    def _external_network(self, router: Record | None) -> Record | None:
        """Return the external network that is named in the settings, or else the one that the router uses.

        A new router uses the only external network. Return None for an existing network without a known
        router.
        """
        settings, lookup, name = self._project.settings, self._project.lookup, self._project.name
        reference = settings.external_network
        if router and not reference:
            if not router["external_gateway_info"]:
                refuse(f"{name}.router", f"{settings.router} has no gateway to an external network. Set one")
            reference = router["external_gateway_info"]["network_id"]
        if settings.network and not settings.create_router and not reference:
            return None
        return lookup.external_network(reference, f"{name}.external_network")

    def _create_router(self, external_id: str) -> Output[str]:
        project, name = self._project, self._project.name
        options = project.options(self._parent)
        router = networking.Router(
            f"{name}:router", **project.name_and_tags(name), external_network_id=external_id, opts=options
        )
        self.gateway = router.external_fixed_ips.apply(_gateway_cidr)
        if stored := previous_state().outputs("openstack:networking/router:Router", f"{name}:router"):
            self.known_gateway = _gateway_cidr(stored.get("externalFixedIps"), "ipAddress")
        return router.id

    def check_room(self, machines: int) -> None:
        """Refuse more machines than a network that Rackwright creates has addresses for."""
        settings, path = self._project.settings, f"{self._project.name}.cidr"
        # The first and last address, the router and Neutron's DHCP or metadata service take one each.
        room = max(subnets_in(settings.cidr, 32) - 4, 0)
        if not settings.network and machines > room:
            cause = f"{settings.cidr} has addresses for {room} machines, but there are {machines}"
            report(path, f"{cause}. Widen it, or use fewer", topic=path)

    def _route(self, router_id: Input[str]) -> None:
        options = self._project.options(self._parent, delete_before_replace=True)
        name = f"{self._project.name}:router-interface"
        self.routed = [
            networking.RouterInterface(name, router_id=router_id, subnet_id=self.subnet_id, opts=options)
        ]

    def floating_ip(
        self,
        name: str,
        parent: Resource,
        port_id: Input[str],
        *,
        existing: Input[str] | None,
        own_port: Callable[[], str | None],
        path: str,
        tags: Sequence[str] = (),
    ) -> tuple[Output[str], Resource]:
        """Give a port a floating IP, and return the address and the resource to wait for.

        `existing` is a floating IP to use in place of a new one. It must be free, or belong to the port that
        an earlier run created. `own_port` looks up that port's id.
        """
        project = self._project
        if not self.external:
            refuse(
                path, "no router leads from this network to a floating IP. Set the cloud's external_network"
            )
        options = project.options(parent, depends_on=self.routed, delete_before_replace=True)
        if existing is None:
            made = networking.FloatingIp(
                f"{name}:floating-ip",
                pool=self.external["name"],
                port_id=port_id,
                description=project.description,
                tags=project.tags(tags),
                opts=options.merge(ResourceOptions(ignore_changes=["pool"])),
            )
            return made.address, made

        def checked(address: str) -> str:
            project.lookup.check_free(address, own_port(), path)
            return address

        address = now_or_later(existing, checked)
        link = networking.FloatingIpAssociate(
            f"{name}:floating-ip", floating_ip=address, port_id=port_id, opts=options
        )
        return link.floating_ip, link
