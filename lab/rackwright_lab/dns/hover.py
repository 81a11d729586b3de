"""A stand-in for the API behind Hover's control panel, as its open-source clients describe it."""

import secrets
from collections.abc import Iterable
from typing import Any, NoReturn

import pyotp
from flask import Response, jsonify, request

from rackwright_lab.addresses import NAME_SERVER
from rackwright_lab.dns.accounts import ACCOUNTS
from rackwright_lab.dns.service import Served, Service, Zone, answer, clash, is_valid, quoted

_ACCOUNT = ACCOUNTS["hover"]
Document = dict[str, Any]


def _refuse(status: int, error: str) -> NoReturn:
    answer(status, {"succeeded": False, "error": error})


def _text(record: Document) -> str:
    """Return a record's value in zone-file syntax."""
    return quoted(record["content"]) if record["type"] == "TXT" else str(record["content"])


def _with_cookie(document: Document, name: str, value: str) -> Response:
    reply = jsonify(document)
    reply.set_cookie(name, value)
    return reply


class Hover(Service):
    def __init__(self) -> None:
        super().__init__()
        self._sessions: dict[str | None, str] = {}
        """Each session's stage of sign-in: `new`, `password`, or its hoverauth cookie once signed in."""
        self._used_codes: set[str] = set()
        self.app.before_request(self._admit)
        self.app.get("/signin")(self._start)
        self.app.post("/signin/auth.json")(self._password)
        self.app.post("/signin/auth2.json")(self._code)
        self.app.get("/api/domains")(self._domains)
        self.app.get("/api/control_panel/dns/<domain>")(self._records)
        self.app.post("/api/control_panel/dns")(self._create)
        self.app.delete("/api/control_panel/dns")(self._delete)

    def served(self, zone: Zone) -> Iterable[Served]:
        return (
            Served(f"{each['name']}.{zone.domain}".removeprefix("@."), each["type"], each["ttl"], _text(each))
            for each in zone.records.values()
        )

    def _stage(self) -> str | None:
        return self._sessions.get(request.cookies.get("hover_session"))

    def _admit(self) -> None:
        """Refuse a request that hits the rate limit, or an API request that is not signed in."""
        if self.over_limit():
            _refuse(429, "Too many requests")
        if request.path.startswith("/api/") and request.cookies.get("hoverauth", "") != self._stage():
            _refuse(401, "You must login first")

    def _start(self) -> Response:
        self._sessions[session := secrets.token_hex()] = "new"
        return _with_cookie({}, "hover_session", session)

    def _password(self) -> Document:
        given = request.get_json()
        if not self._stage() or any(given.get(key) != _ACCOUNT[key] for key in ("username", "password")):
            _refuse(401, "Invalid username or password.")
        self._sessions[request.cookies["hover_session"]] = "password"
        return {"succeeded": True, "status": "need_2fa", "type": "app"}

    def _code(self) -> Response:
        """Finish the sign-in with a one-time code. Each code works only once."""
        code = request.get_json().get("code")
        fresh = (
            pyotp.TOTP(_ACCOUNT["totp_secret"]).verify(code, valid_window=1) and code not in self._used_codes
        )
        if self._stage() != "password" or not fresh:
            _refuse(401, "Invalid code.")
        self._used_codes.add(code)
        self._sessions[request.cookies["hover_session"]] = token = secrets.token_hex()
        return _with_cookie({"succeeded": True}, "hoverauth", token)

    def _domains(self) -> Document:
        domains = [
            {"id": f"dom{zone.id}", "domain_name": zone.domain, "nameservers": [NAME_SERVER]}
            for zone in self.zones.values()
        ]
        return {"succeeded": True, "domains": domains}

    def _zone(self, name: str) -> Zone:
        return self.zones.get(name.removeprefix("domain-")) or _refuse(404, "Domain not found")

    def _records(self, domain: str) -> Document:
        return {
            "succeeded": True,
            "domain": {"name": domain, "dns": list(self._zone(domain).records.values())},
        }

    def _create(self) -> Document:
        zone, record = self._zone(request.get_json()["id"]), request.get_json()["dns_record"]
        if not is_valid(record["type"], _text(record)):
            _refuse(422, "Content is invalid")
        for other in zone.records.values():
            same = (other["type"], other["content"]) == (record["type"], record["content"])
            if other["name"] == record["name"] and (same or clash(other["type"], record["type"])):
                _refuse(422, "The record conflicts with another")
        record |= {"id": f"dns{secrets.randbelow(10**9)}", "ttl": int(record["ttl"])}
        zone.records[record["id"]] = record
        return {"succeeded": True, "dns_record": record}

    def _delete(self) -> Document:
        for domain in request.get_json()["domains"]:
            for record_id in domain["dns_records"]:
                if not self._zone(domain["id"]).records.pop(record_id, None):
                    _refuse(404, "Record not found")
        return {"succeeded": True}
