"""Reads what an OpenStack cloud offers. What it does not tell is left empty, and goes unchecked."""

from functools import cached_property

from rackwright.clouds.offers import Offers
from rackwright.clouds.openstack.api import Api, Record


class Catalog:
    """The zones, load balancer providers, volume types, key pairs and limits of a project, each read once."""

    def __init__(self, api: Api) -> None:
        self._api = api

    def _listed(self, service: str, path: str, key: str) -> list[Record] | None:
        return (self._api.read(service, path) or {}).get(key)

    def _zones(self, service: str) -> list[str]:
        zones = self._listed(service, "/os-availability-zone", "availabilityZoneInfo") or []
        return sorted(each["zoneName"] for each in zones)

    @cached_property
    def compute_zones(self) -> list[str]:
        return self._zones("compute")

    @cached_property
    def volume_zones(self) -> list[str]:
        return self._zones("block_storage")

    @cached_property
    def volume_types(self) -> list[Record]:
        return self._listed("block_storage", "/types", "volume_types") or []

    @cached_property
    def key_pairs(self) -> list[str] | None:
        """The names of the user's key pairs, or None if Nova does not list them."""
        pairs = self._listed("compute", "/os-keypairs", "keypairs")
        return None if pairs is None else [each["keypair"]["name"] for each in pairs]

    @cached_property
    def most_group_members(self) -> int:
        """How many servers a server group may have. A negative number means that there is no known limit."""
        limits = (self._api.read("compute", "/limits") or {}).get("limits", {}).get("absolute", {})
        return int(limits.get("maxServerGroupMembers", -1))

    @cached_property
    def offers(self) -> Offers:
        answer = self._api.read("load_balancer", "/lbaas/providers")
        return Offers(
            has_balancers=answer is not None or self._api.has_service("load-balancer"),
            providers=sorted(each["name"] for each in (answer or {}).get("providers", ())),
            compute_zones=self.compute_zones,
            volume_zones=self.volume_zones,
        )
