"""A stand-in for the zones and records of NS1's API, version 1."""

from collections.abc import Iterable
from typing import Any

from flask import request

from rackwright_lab.addresses import NAME_SERVER
from rackwright_lab.dns.accounts import ACCOUNTS
from rackwright_lab.dns.service import PAGE, Served, Service, Zone, answer, clash, is_valid, quoted

Document = dict[str, Any]


def _texts(record: Document) -> list[str]:
    """Return a record's values in zone-file syntax. NS1 gives each as a list of unquoted fields."""
    answers = [list(map(str, each["answer"])) for each in record["answers"]]
    if record["type"] in ("TXT", "CAA"):
        answers = [[*fields[:-1], quoted(fields[-1])] for fields in answers]
    return [" ".join(fields) for fields in answers]


class NS1(Service):
    def __init__(self) -> None:
        super().__init__()
        self.app.before_request(self._admit)
        self.app.route("/zones/<domain>", methods=["GET", "PUT", "DELETE"])(self._zone)
        self.app.route("/zones/<domain>/<name>/<kind>", methods=["GET", "PUT", "POST", "DELETE"])(
            self._record
        )

    def served(self, zone: Zone) -> Iterable[Served]:
        return (
            Served(name, kind, each["ttl"], text)
            for (name, kind), each in zone.records.items()
            for text in _texts(each)
        )

    def _admit(self) -> None:
        """Refuse a request that hits the rate limit or has the wrong key."""
        if self.over_limit():
            limits = {"X-Ratelimit-Limit": "15", "X-Ratelimit-Remaining": "0", "X-Ratelimit-Period": "1"}
            answer(429, {"message": "Rate limit exceeded"}, limits)
        if request.headers.get("X-NSONE-Key") != ACCOUNTS["ns1"]["api_key"]:
            answer(401, {"message": "Unauthorized"})

    def _find(self, domain: str) -> Zone:
        return self.zones.get(domain) or answer(404, {"message": "zone not found"})

    def _zone(self, domain: str) -> tuple[Document, dict[str, str]]:
        if request.method == "PUT":
            if domain in self.zones:
                answer(400, {"message": "zone already exists"})
            self.add_zone(domain)
        zone = self._find(domain)
        if request.method == "DELETE":
            del self.zones[domain]
            return {}, {}
        keys = [] if request.args.get("records") == "false" else [(domain, "NS"), *zone.records]
        after = request.args.get("after", 0, int)
        records = [{"domain": name, "type": kind} for name, kind in keys[after : after + PAGE]]
        more = {"Link": f'<{request.base_url}?after={after + PAGE}>; rel="next"'}
        described = {"id": zone.id, "zone": domain, "dns_servers": [NAME_SERVER], "records": records}
        return described, more if keys[after + PAGE :] else {}

    def _record(self, domain: str, name: str, kind: str) -> Document:
        records, key = self._find(domain).records, (name, kind)
        if request.method != "PUT" and key not in records:
            answer(404, {"message": "record not found"})
        if request.method == "PUT" and key in records:
            answer(400, {"message": "record already exists"})
        if request.method == "DELETE":
            del records[key]
            return {}
        if request.method != "GET":
            record = {"ttl": 3600, **records.get(key, {}), **request.get_json()}
            if [record.get(field) for field in ("zone", "domain", "type")] != [domain, name, kind]:
                answer(400, {"message": "zone, domain and type must match the path"})
            if not all(is_valid(kind, text) for text in _texts(record)):
                answer(400, {"message": "Input validation failed"})
            if any(other == name and each != kind and clash(each, kind) for other, each in records):
                answer(400, {"message": "a CNAME cannot share its name with other records"})
            records[key] = record
        return records[key]
