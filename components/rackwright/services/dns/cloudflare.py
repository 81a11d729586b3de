"""Declares DNS records at Cloudflare, through its Pulumi provider."""

import hashlib
from typing import Any

import pulumi_cloudflare
from pulumi import Input, Output, Resource, ResourceOptions

from rackwright.model.outputs import now_or_later
from rackwright.services.dns.backends import Cloudflare
from rackwright.services.dns.records import RecordSet
from rackwright_dns.cloudflare import body


def _key(kind: str, value: str) -> str:
    """Return the part of a record's resource name that identifies its value.

    Most types get a digest, because a resource name cannot contain `::` and is shown in clear.
    """
    return value if kind in ("A", "MX", "NS", "SRV") else hashlib.sha256(value.encode()).hexdigest()[:12]


class CloudflareRecords:
    """Declares one zone's records, with the Cloudflare provider that the zone has or else with a new one."""

    def __init__(self, name: str, zone: Resource, zone_id: Input[str], settings: Cloudflare) -> None:
        self._zone_id = zone_id
        self._provider = zone.get_provider("cloudflare:index:Resource") or pulumi_cloudflare.Provider(
            name,
            api_token=settings.api_token,
            api_key=settings.api_key,
            email=settings.email,
            base_url=f"{settings.endpoint}/",
            opts=ResourceOptions(parent=zone),
        )

    def _record(self, name: str, records: RecordSet, value: Input[str], opts: ResourceOptions) -> Resource:
        whole = now_or_later(value, lambda known: body(records.type, known))

        def part(key: str) -> Any:
            return whole.apply(lambda known: known.get(key)) if isinstance(whole, Output) else whole.get(key)

        return pulumi_cloudflare.DnsRecord(
            name,
            zone_id=self._zone_id,
            name=records.name,
            type=records.type,
            ttl=records.ttl,
            content=part("content"),
            priority=part("priority"),
            data=part("data"),
            opts=ResourceOptions.merge(opts, ResourceOptions(provider=self._provider)),
        )

    def declare(self, name: str, records: RecordSet, opts: ResourceOptions) -> list[Resource]:
        """Declare one resource for each value of a record set, and return them.

        Each is named after its value, so the order of the values does not matter. Values that are Outputs are
        numbered instead.
        """
        if records.type == "CNAME":
            return [self._record(name, records, records.values[0], opts)]
        named: dict[str, Input[str]] = {
            _key(records.type, value): value for value in records.values if isinstance(value, str)
        }
        unknown = [value for value in records.values if not isinstance(value, str)]
        outputs = {f"output.{number}": value for number, value in enumerate(unknown, 1)}
        return [
            self._record(f"{name}:{key}", records, value, opts) for key, value in (named | outputs).items()
        ]
