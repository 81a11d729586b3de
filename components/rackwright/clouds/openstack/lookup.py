"""Finds existing OpenStack resources by name, id or filter, with a helpful error if nothing matches."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass

from pulumi import Input, Output

from rackwright.clouds.openstack.api import Api, Record
from rackwright.clouds.openstack.references import Filter, Network, SecurityGroup, is_id
from rackwright.config import refuse, report

_MOST_LISTED = 20


@dataclass(frozen=True)
class Attachment:
    """The network, and optionally the subnet, on which to create a port."""

    network_id: Input[str]
    subnet_id: Input[str] | None = None
    port_security: bool = True
    foreign: bool = False
    """Whether the network is known to belong to another project."""


def choices(known: Iterable[str], wanted: str = "") -> str:
    """Return the end of an error message that lists names, with those that are like `wanted` first."""

    def distance(name: str) -> tuple[float, str]:
        return -difflib.SequenceMatcher(None, wanted.lower(), name.lower()).ratio(), name

    names = sorted(set(known), key=distance)
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return (", ".join(names[:_MOST_LISTED]) or "none") + more


def _names(records: list[Record], wanted: str = "") -> str:
    return choices((record["name"] or record["id"] for record in records), wanted)


class Lookup:
    """Finds the existing resources that settings refer to.

    `own_mark` is the description that this cloud gives to the resources it creates. In each method, `path` is
    the setting that an error names.
    """

    def __init__(self, api: Api, own_mark: str) -> None:
        self._api = api
        self._own_mark = own_mark

    def _neutron(self, kind: str, **query: str) -> list[Record]:
        return self._api.find("network", kind, query)

    def _matching(self, kind: str, selection: Filter, path: str) -> list[Record]:
        """Return the Neutron resources that match a filter, up to its `limit`. Refuse if there are none."""
        # Resources that this cloud created are left out, unless they are selected by id. Otherwise a broad
        # filter would match more in the second run than in the first.
        found = [
            record
            for record in self._neutron(kind, **selection.query())
            if record["description"] != self._own_mark or selection.id
        ]
        if not found:
            refuse(path, f"none of the {kind.replace('-', ' ')} matches {selection.chosen()}")
        return found[: selection.limit]

    def one(self, kind: str, reference: str, path: str, **query: str) -> Record:
        """Return the one Neutron resource with this name or id. Refuse if there are none or several."""
        found = self._neutron(kind, **query, **{"id" if is_id(reference) else "name": reference})
        if len(found) > 1:
            refuse(path, f"{len(found)} {kind} are named {reference}. Give the id of one")
        if not found:
            known = _names(self._neutron(kind, **query), reference)
            refuse(path, f"got {reference!r}, which is none of these: {known}")
        return found[0]

    def subnet(self, subnet_id: str, path: str) -> Record:
        return self._matching("subnets", Filter(id=subnet_id), path)[0]

    def first_subnet(self, network_id: str, path: str) -> Record:
        """Return the network's oldest IPv4 subnet."""
        subnets = self._neutron("subnets", network_id=network_id, ip_version="4")
        if not subnets:
            refuse(path, f"the network {network_id} has no IPv4 subnet")
        return min(subnets, key=lambda subnet: (subnet["created_at"], subnet["id"]))

    def networks(self, reference: Network, path: str) -> list[Attachment]:
        """Return an attachment for each network that the reference matches."""
        subnet_id, selection = reference.subnet_id, reference.selection
        if isinstance(reference.id, Output):
            return [Attachment(reference.id, subnet_id)]
        if isinstance(subnet_id, Output):
            return [
                Attachment(subnet_id.apply(lambda known: self.subnet(known, path)["network_id"]), subnet_id)
            ]
        found = self._matching("networks", selection, path) if selection else []
        if subnet_id:
            holder = self.subnet(subnet_id, path)["network_id"]
            if found and holder not in [network["id"] for network in found]:
                refuse(path, f"the subnet {subnet_id} is not in that network")
            found = self._matching("networks", Filter(id=holder), path)
        return [
            Attachment(
                each["id"],
                subnet_id,
                port_security=each.get("port_security_enabled", True),
                foreign=each["project_id"] != self._api.project_id,
            )
            for each in found
        ]

    def security_groups(self, reference: SecurityGroup, path: str) -> list[Input[str]]:
        """Return the id of each security group that the reference matches."""
        if isinstance(reference.id, Output):
            return [reference.id]
        return [group["id"] for group in self._matching("security-groups", reference.selection, path)]

    def external_network(self, reference: str | None, path: str) -> Record:
        """Return the external network with this name or id, or the only one if `reference` is None."""
        external = {"router:external": "True"}
        if reference:
            return self.one("networks", reference, path, **external)
        found = self._neutron("networks", **external)
        if len(found) != 1:
            refuse(
                path, f"name one of the external networks ({_names(found)}), or a provider network as network"
            )
        return found[0]

    def router_of(self, network_id: str) -> Record | None:
        """Return the router that connects this network to an external one, if there is one."""
        devices = {port["device_id"] for port in self._neutron("ports", network_id=network_id)}
        for router in self._neutron("routers"):
            if router["id"] in devices and (gateway := router["external_gateway_info"]):
                return None if gateway["network_id"] == network_id else router
        return None

    def check_free(self, address: str, own_port: str | None, path: str) -> None:
        """Refuse a floating IP that does not exist, or that a port other than `own_port` is using.

        Neutron would silently take the floating IP away from that port.
        """
        found = self._neutron("floatingips", floating_ip_address=address)
        if not found:
            refuse(
                path, f"the project has no floating IP {address}. Create it, or leave it out for a new one"
            )
        if found[0]["port_id"] not in (None, own_port):
            refuse(path, f"{address} is in use by the port {found[0]['port_id']}. Release it first")

    def port_id(self, name: str) -> str | None:
        """Return the id of the port with this name, or None."""
        return next((port["id"] for port in self._neutron("ports", name=name)), None)

    def balancer_port_id(self, name: str) -> str | None:
        """Return the id of the VIP port of the load balancer with this name, or None."""
        found = self._api.find("load_balancer", "lbaas/loadbalancers", {"name": name})
        return next((balancer["vip_port_id"] for balancer in found), None)

    def has_server(self, name: str) -> bool:
        return name in {found["name"] for found in self._api.find("compute", "servers", {})}

    def _images(self, image: str, **query: str) -> list[Record]:
        # Glance takes what stands before a colon in a name for an operator.
        selection = {"id": image} if is_id(image) else {"name": f"eq:{image}" if ":" in image else image}
        return self._api.find("image", "images", {**selection, "status": "active", **query})

    def image(self, image: str) -> Record | None:
        """Return the newest active image with this name or id. A hidden one counts if there is no other.

        Anyone can publish a community image under any name, so one of those is found only by its id.
        """
        scopes: list[dict[str, str]] = [{}, {"os_hidden": "true"}]
        if is_id(image):
            scopes += [scope | {"visibility": "community"} for scope in scopes]
        for scope in scopes:
            if found := self._images(image, **scope):
                return max(found, key=lambda record: record["created_at"])
        return None

    def report_no_image(self, image: str, path: str) -> None:
        if ids := [each["id"] for each in self._images(image, visibility="community")]:
            cause = f"{image!r} is a community image, which anyone may publish"
            report(path, f"{cause}. If you trust it, give its id: {choices(ids)}")
        else:
            images = self._api.find("image", "images", {})
            report(path, f"there is no image {image!r}. There are: {_names(images, image)}")

    def flavor(self, size: str) -> Record | None:
        """Return the flavor with this name or id."""
        flavors = self._api.find("compute", "flavors/detail", {})
        return next((flavor for key in ("name", "id") for flavor in flavors if flavor[key] == size), None)

    def report_no_flavor(self, size: str, path: str) -> None:
        flavors = self._api.find("compute", "flavors/detail", {})
        report(path, f"there is no flavor {size!r}. There are: {_names(flavors, size)}")
