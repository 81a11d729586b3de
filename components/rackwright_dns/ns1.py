"""The client for NS1's API, version 1."""

from __future__ import annotations

import functools
import os
from typing import Any

from rackwright_dns import values
from rackwright_dns.api import Api, Change, DnsError, Entry, Zone
from rackwright_dns.web import Web

VARIABLES = {"api_key": "NS1_APIKEY"}
"""The environment variable of each credential, used when the settings lack it."""


class Client(Api):
    """One zone at NS1."""

    title = "NS1"

    @functools.cached_property
    def _web(self) -> Web:
        key = self.settings.get("api_key") or os.environ.get(VARIABLES["api_key"], "").strip()
        return Web(self.title, f"{self.settings['endpoint']}/zones/{self.domain}", {"X-NSONE-Key": key})

    def _call(self, method: str, path: str, **options: Any) -> Any:
        """Send a request and return its JSON reply, or None for a GET of a missing zone or record."""
        reply = self._web.send(method, path, **options)
        document = self._web.document(reply)
        if reply.ok:
            return document
        if method == "GET" and document.get("message") in ("zone not found", "record not found"):
            return None
        raise self._web.refusal(reply, document.get("message"))

    def find_zone(self) -> Zone | None:
        found = self._call("GET", "", params={"records": "false"})
        return Zone(found["id"], found["dns_servers"]) if found else None

    def create_zone(self) -> Zone:
        made = self._call("PUT", "", json={"zone": self.domain})
        return Zone(made["id"], made["dns_servers"])

    def delete_zone_if_empty(self) -> bool:
        reply = self._web.send("GET", "")
        if not reply.ok:
            raise self._web.refusal(reply, self._web.document(reply).get("message"))
        records = {(each["domain"], each["type"]) for each in self._web.document(reply)["records"]}
        # Every zone has NS records at its apex, so a list without them is incomplete.
        if records != {(self.domain, "NS")} or "next" in reply.links:
            return False
        self._call("DELETE", "")
        return True

    def read(self, name: str, kind: str) -> list[Entry]:
        found = self._call("GET", f"/{name}/{kind}")
        if found and found.get("link"):
            raise DnsError(
                f"{name} {kind} is a link to {found['link']}", "Remove the link, or use another name"
            )
        return [
            Entry(values.from_fields(kind, list(map(str, each["answer"]))), found["ttl"], each)
            for each in (found["answers"] if found else [])
        ]

    def write(self, change: Change) -> None:
        path = f"/{change.name}/{change.type}"
        answers = [entry.handle for entry in change.kept]
        answers += [{"answer": values.fields(change.type, value)} for value in change.added]
        record = {"zone": self.domain, "domain": change.name, "type": change.type, "ttl": change.ttl}
        if not answers:
            self._call("DELETE", path)
        else:
            exists = change.kept or change.removed or self._call("GET", path)
            self._call("POST" if exists else "PUT", path, json={**record, "answers": answers})
