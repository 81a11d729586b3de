"""The `dns` section of a stack's config, which declares one `DnsZone` for each of its keys."""

from typing import Self

import pulumi
from pydantic import Field, model_validator

from rackwright import DnsZone
from rackwright.config.types import Keyed, Many, Name, NodeName, Schedule
from rackwright.dns import NS1, Cloudflare, DynamicRecord, Hover, Rfc2136, Route53
from rackwright.dns_zone import DnsZoneSettings
from rackwright.services.dns.backends import Backend
from stacks import config


class Zone(DnsZoneSettings):
    """One section under `dns`: the component's settings, its DNS service, and who adds records to it."""

    cloudflare: Cloudflare | None = None
    """The login to Cloudflare, if it hosts the zone. Give exactly one of `cloudflare`, `route53`, `ns1`,
    `hover` and `rfc2136`.
    """
    route53: Route53 | None = None
    """The login to Amazon Route 53, if it hosts the zone. Write `route53: {}` to use your AWS profile."""
    ns1: NS1 | None = None
    """The login to NS1, if it hosts the zone."""
    hover: Hover | None = None
    """The login to Hover, if it hosts the zone."""
    rfc2136: Rfc2136 | None = None
    """The name server and TSIG key, if the zone is on a server that takes dynamic updates (RFC 2136)."""
    components: Many[Name] = ()
    """The names of the components that add their own records to this zone, such as `bastion`, `control`,
    `salt` or a pool. A component can be listed in only one zone.
    """
    dynamic: Keyed[NodeName, Many[DynamicRecord]] = Field(default_factory=dict)
    """Records that a host keeps pointed at its own addresses, by the name of that node or of a component with
    one node.
    """
    schedule: Schedule | None = None
    """When hosts check their dynamic records, as a systemd calendar expression. The default is `*:01`, one
    minute past each hour.
    """

    @property
    def backends(self) -> list[Backend]:
        """The DNS services that this section sets. A valid section has exactly one."""
        return [value for _, value in self if isinstance(value, Backend)]

    @model_validator(mode="after")
    def _one_service(self) -> Self:
        if len(self.backends) != 1:
            raise ValueError(
                "Give exactly one of cloudflare, route53, ns1, hover and rfc2136. "
                "Where it needs no settings, write it as `route53: {}`"
            )
        return self


def declare(sections: dict[str, Zone]) -> dict[str, DnsZone]:
    """Declare the zones, export their name servers, and return them by name."""
    zones = {
        name: DnsZone(name, backend=section.backends[0], **config.arguments(section, DnsZoneSettings))
        for name, section in sections.items()
    }
    if zones:
        pulumi.export("name_servers", {zone.domain: zone.name_servers for zone in zones.values()})
    return zones
