"""A stand-in for the zones and DNS records of Cloudflare's API, version 4."""

import math
import secrets
from collections.abc import Iterable
from typing import Any, NoReturn

from flask import request

from rackwright_lab.addresses import NAME_SERVER
from rackwright_lab.dns.accounts import ACCOUNTS, CLOUDFLARE_GLOBAL_KEY
from rackwright_lab.dns.service import PAGE, Served, Service, Zone, answer, clash, is_valid, quoted

_ACCOUNT = ACCOUNTS["cloudflare"]
Document = dict[str, Any]


def _refuse(status: int, code: int, message: str, headers: dict[str, str] | None = None) -> NoReturn:
    errors = [{"code": code, "message": message}]
    answer(status, {"success": False, "errors": errors, "messages": [], "result": None}, headers)


def _done(result: object) -> Document:
    return {"success": True, "errors": [], "messages": [], "result": result}


def _page(items: list[Document]) -> Document:
    page = request.args.get("page", 1, int)
    shown = items[(page - 1) * PAGE : page * PAGE]
    counts = {"count": len(shown), "total_count": len(items), "total_pages": math.ceil(len(items) / PAGE)}
    return _done(shown) | {"result_info": {"page": page, "per_page": PAGE, **counts}}


def _described(zone: Zone) -> Document:
    return {"id": zone.id, "name": zone.domain, "status": "active", "name_servers": [NAME_SERVER]}


def _text(record: Document) -> str:
    """Return a record's value in zone-file syntax."""
    kind, content = record["type"], str(record["content"])
    if kind == "TXT" and not content.startswith('"'):
        return quoted(content)
    return f"{record['priority']} {content}" if kind in ("MX", "SRV") else content


def _completed(record: Document, domain: str) -> Document:
    """Return a record as Cloudflare stores it, with defaults and a fully qualified name.

    SRV and CAA records arrive with `data` only, and their `content` is derived from it.
    """
    name, data = record["name"].lower().removesuffix("."), record.get("data") or {}
    if not f".{name}".endswith(f".{domain}"):
        name = domain if name == "@" else f"{name}.{domain}"
    if record["type"] == "SRV":
        record |= {"priority": data["priority"], "content": "{weight} {port} {target}".format(**data)}
    elif record["type"] == "CAA":
        record["content"] = f"{data['flags']} {data['tag']} {quoted(data['value'])}"
    elif record["type"] in ("CNAME", "MX", "NS") and record["content"] != ".":
        record["content"] = record["content"].lower().removesuffix(".")
    return {"ttl": 1, "proxied": False, **record, "name": name}


class Cloudflare(Service):
    def __init__(self) -> None:
        super().__init__()
        records = "/zones/<zone_id>/dns_records"
        self.app.before_request(self._admit)
        self.app.get("/zones")(self._list_zones)
        self.app.post("/zones")(self._create_zone)
        self.app.delete("/zones/<zone_id>")(self._delete_zone)
        self.app.get(records)(self._list_records)
        self.app.get(f"{records}/<record_id>")(self._get_record)
        self.app.post(records)(self._store)
        self.app.route(f"{records}/<record_id>", methods=["PUT", "PATCH"])(self._store)
        self.app.delete(f"{records}/<record_id>")(self._delete_record)

    def served(self, zone: Zone) -> Iterable[Served]:
        return (
            Served(each["name"], each["type"], 300 if each["ttl"] == 1 else each["ttl"], _text(each))
            for each in zone.records.values()
        )

    def _admit(self) -> None:
        """Refuse a request that hits the rate limit or has the wrong credentials."""
        if self.over_limit():
            _refuse(429, 971, "Please wait and consider throttling your request speed", {"Retry-After": "1"})
        key = {"email": request.headers.get("X-Auth-Email"), "api_key": request.headers.get("X-Auth-Key")}
        token = request.headers.get("Authorization")
        if token != f"Bearer {_ACCOUNT['api_token']}" and key != CLOUDFLARE_GLOBAL_KEY:
            _refuse(403, 9109, "Invalid access token")

    def _zone(self, zone_id: str, record_id: str | None = None) -> Zone:
        zone = next((zone for zone in self.zones.values() if zone.id == zone_id), None)
        if not zone:
            _refuse(404, 7003, f"Could not route to {request.path}")
        if record_id and record_id not in zone.records:
            _refuse(404, 81044, "Record does not exist.")
        return zone

    def _list_zones(self) -> Document:
        ours = request.args.get("account.id") in (None, _ACCOUNT["account_id"])
        named = [zone for zone in self.zones.values() if request.args.get("name") in (None, zone.domain)]
        return _page([_described(zone) for zone in named if ours])

    def _create_zone(self) -> Document:
        wanted = request.get_json()
        if wanted["account"]["id"] != _ACCOUNT["account_id"]:
            _refuse(403, 1068, "Permission denied")
        if wanted["name"] in self.zones:
            _refuse(400, 1061, f"{wanted['name']} already exists")
        self.add_zone(wanted["name"])
        return _done(_described(self.zones[wanted["name"]]))

    def _delete_zone(self, zone_id: str) -> Document:
        return _done({"id": self.zones.pop(self._zone(zone_id).domain).id})

    def _list_records(self, zone_id: str) -> Document:
        name, kind = request.args.get("name.exact"), request.args.get("type")
        every = self._zone(zone_id).records.values()
        return _page([r for r in every if name in (None, r["name"]) and kind in (None, r["type"])])

    def _get_record(self, zone_id: str, record_id: str) -> Document:
        return _done(self._zone(zone_id, record_id).records[record_id])

    def _store(self, zone_id: str, record_id: str | None = None) -> Document:
        """Validate a record, then create (POST), replace (PUT) or edit (PATCH) it."""
        zone = self._zone(zone_id, record_id)
        kept = zone.records[record_id] if request.method == "PATCH" else {}
        try:
            record = _completed(kept | request.get_json(), zone.domain)
            text = _text(record)
        except KeyError as missing:
            _refuse(400, 9101, f"{missing.args[0]} is a required field.")
        if not is_valid(record["type"], text):
            _refuse(400, 9005, f"Content for {record['type']} record is invalid.")
        if not isinstance(record["ttl"], int) or not (record["ttl"] == 1 or 60 <= record["ttl"] <= 86400):
            _refuse(400, 9021, "Invalid TTL. Must be between 60 and 86400 seconds, or 1 for Automatic.")
        for other in zone.records.values():
            if other["id"] != record_id and other["name"] == record["name"]:
                if (other["type"], _text(other)) == (record["type"], text):
                    _refuse(400, 81058, "An identical record already exists.")
                if clash(other["type"], record["type"]):
                    _refuse(400, 81053, "An A, AAAA, or CNAME record with that host already exists.")
        record["id"] = record_id or secrets.token_hex(16)
        zone.records[record["id"]] = record
        return _done(record)

    def _delete_record(self, zone_id: str, record_id: str) -> Document:
        return _done({"id": self._zone(zone_id, record_id).records.pop(record_id)["id"]})
