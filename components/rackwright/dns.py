"""The DNS services that can host a `DnsZone`, and the models of its records."""

from rackwright.services.dns.backends import NS1, Cloudflare, Hover, Rfc2136, Route53
from rackwright.services.dns.records import DynamicRecord, Record

__all__ = ["NS1", "Cloudflare", "DynamicRecord", "Hover", "Record", "Rfc2136", "Route53"]
