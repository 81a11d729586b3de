"""The `dns` section: one DnsZone for each of its keys."""

from typing import Self

import pulumi
from pydantic import Field, model_validator

from rackwright import DnsZone
from rackwright.config.types import Many, Name, Schedule
from rackwright.dns import NS1, Cloudflare, DynamicRecord, Hover, Rfc2136, Route53
from rackwright.dns_zone import DnsZoneSettings
from rackwright.services.dns.backends import Backend
from stacks import config


class Zone(DnsZoneSettings):
    cloudflare: Cloudflare | None = None
    route53: Route53 | None = None
    ns1: NS1 | None = None
    hover: Hover | None = None
    rfc2136: Rfc2136 | None = None
    components: Many[Name] = ()
    """Those that add their own records here."""
    dynamic: dict[Name, Many[DynamicRecord]] = Field(default_factory=dict)
    """By the host that keeps them."""
    schedule: Schedule | None = None
    """On which hosts check their dynamic records."""

    @property
    def backends(self) -> list[Backend]:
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
    zones = {
        name: DnsZone(name, backend=section.backends[0], **config.arguments(section, DnsZoneSettings))
        for name, section in sections.items()
    }
    if zones:
        pulumi.export("name_servers", {zone.domain: zone.name_servers for zone in zones.values()})
    return zones
