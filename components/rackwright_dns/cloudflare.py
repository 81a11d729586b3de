"""The client for Cloudflare's API, version 4."""

from __future__ import annotations

import functools
import itertools
import os
from collections.abc import Iterator, Mapping
from typing import Any

from rackwright_dns import values
from rackwright_dns.api import Api, Change, Entry, Zone
from rackwright_dns.web import Web

VARIABLES = {
    "api_token": "CLOUDFLARE_API_TOKEN",
    "email": "CLOUDFLARE_EMAIL",
    "api_key": "CLOUDFLARE_API_KEY",
}
"""The environment variable of each credential, used when the settings hold no credential."""


def body(kind: str, value: str) -> dict[str, Any]:
    """Return the fields of a Cloudflare record that hold its value.

    Cloudflare's Pulumi provider has properties of the same names.
    """
    parts = values.fields(kind, value)
    if kind == "SRV":
        numbers = {"priority": int(parts[0]), "weight": int(parts[1]), "port": int(parts[2])}
        return {"data": {**numbers, "target": parts[3]}, "priority": numbers["priority"]}
    if kind == "CAA":
        return {"data": {"flags": int(parts[0]), "tag": parts[1], "value": parts[2]}}
    if kind == "MX":
        return {"priority": int(parts[0]), "content": parts[1]}
    return {"content": values.to_zone_file(kind, value) if kind == "TXT" else parts[0]}


def _value(record: Mapping[str, Any]) -> str:
    """Return the value of a Cloudflare record in normal form."""
    kind, content = record["type"], record["content"]
    if kind == "TXT" and not content.startswith('"'):
        return str(content)
    return values.reported(kind, f"{record['priority']} {content}" if kind in ("MX", "SRV") else content)


class Client(Api):
    """One zone at Cloudflare."""

    title = "Cloudflare"

    @functools.cached_property
    def _web(self) -> Web:
        login = self.settings
        if not login.keys() & VARIABLES.keys():
            login = {key: os.environ.get(variable, "").strip() for key, variable in VARIABLES.items()}
        if login.get("api_token"):
            headers = {"Authorization": f"Bearer {login['api_token']}"}
        else:
            headers = {"X-Auth-Email": login["email"], "X-Auth-Key": login["api_key"]}
        return Web(self.title, self.settings["endpoint"], headers)

    def _call(self, method: str, path: str, **options: Any) -> Any:
        reply = self._web.send(method, path, **options)
        document = self._web.document(reply)
        if not document.get("success"):
            errors = [e for top in document.get("errors", []) for e in (top, *top.get("error_chain", []))]
            raise self._web.refusal(reply, "; ".join(f"{e['message']} ({e['code']})" for e in errors))
        return document

    def _list(self, path: str, query: Mapping[str, str]) -> Iterator[Any]:
        for page in itertools.count(1):
            document = self._call("GET", path, params={**query, "page": page})
            yield from document["result"]
            if page >= document["result_info"]["total_pages"]:
                return

    @functools.cached_property
    def _path(self) -> str:
        return f"/zones/{self.zone().id}"

    def find_zone(self) -> Zone | None:
        account = {"account.id": self.settings["account_id"]} if "account_id" in self.settings else {}
        found = list(self._list("/zones", {"name": self.domain, **account}))
        # A domain that is being moved has a zone in two accounts. Prefer the active one.
        found.sort(key=lambda zone: zone["status"] != "active")
        return Zone(found[0]["id"], found[0]["name_servers"]) if found else None

    def create_zone(self) -> Zone:
        wanted = {"name": self.domain, "account": {"id": self.settings["account_id"]}, "type": "full"}
        made = self._call("POST", "/zones", json=wanted)["result"]
        return Zone(made["id"], made["name_servers"])

    def delete_zone_if_empty(self) -> bool:
        if any(self._list(f"{self._path}/dns_records", {})):
            return False
        self._call("DELETE", self._path)
        return True

    def read(self, name: str, kind: str) -> list[Entry]:
        found = self._list(f"{self._path}/dns_records", {"name.exact": name, "type": kind})
        return [Entry(_value(each), each["ttl"], each["id"]) for each in found if each["name"] == name]

    def write(self, change: Change) -> None:
        path = f"{self._path}/dns_records"
        for old, new in itertools.zip_longest(change.removed, change.added):
            if new is None:
                self._call("DELETE", f"{path}/{old.handle}")
                continue
            record = {"name": change.name, "type": change.type, "ttl": change.ttl, **body(change.type, new)}
            # Edit a record in place where possible, so that a proxied record stays proxied.
            if old:
                self._call("PATCH", f"{path}/{old.handle}", json=record)
            else:
                self._call("POST", path, json=record)
