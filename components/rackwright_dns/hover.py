"""The client for the unofficial API of Hover's control panel."""

from __future__ import annotations

import fcntl
import functools
import hashlib
import os
import time
from pathlib import Path
from typing import Any

import pyotp

from rackwright_dns import values
from rackwright_dns.api import Api, Change, DnsError, Entry, Zone
from rackwright_dns.web import Web

_COOKIES = ("hover_session", "hoverauth")
_RECORDS = "/api/control_panel/dns"


class Client(Api):
    """One domain at Hover."""

    title = "Hover"

    @functools.cached_property
    def _web(self) -> Web:
        """Return a signed-in session.

        A one-time code works only once, so all commands on a machine share one session. Its cookies are kept
        in a file that only this user can read.
        """
        web = Web(self.title, self.settings["endpoint"])
        login = [self.settings[key] for key in ("endpoint", "username", "password", "totp_secret")]
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rackwright"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = folder / f"hover-{hashlib.sha256(repr(login).encode()).hexdigest()[:16]}"
        file.touch(0o600)
        with file.open("r+") as stored:
            fcntl.flock(stored, fcntl.LOCK_EX)
            web.session.cookies.update(dict(zip(_COOKIES, stored.read().split())))
            if not (web.session.cookies and web.send("GET", "/api/domains").ok):
                self._sign_in(web)
                stored.seek(0)
                stored.truncate()
                stored.write(" ".join(web.session.cookies[name] for name in _COOKIES))
        return web

    def _sign_in(self, web: Web) -> None:
        """Sign in with the password and a one-time code."""
        web.session.cookies.clear()
        web.send("GET", "/signin")
        login = {key: self.settings[key] for key in ("username", "password")}
        reply = web.send("POST", "/signin/auth.json", json=login)
        if not reply.ok or web.document(reply).get("status") != "need_2fa":
            raise DnsError(
                f"Hover did not ask for a code after the password ({reply.status_code})",
                "Check the username and password, and that two-step sign-in uses an authenticator app",
            )
        codes = pyotp.TOTP(self.settings["totp_secret"])

        def accepted() -> bool:
            web.send("POST", "/signin/auth2.json", json={"code": codes.now()})
            return "hoverauth" in web.session.cookies

        if not accepted():
            # Another machine may have used this code, so wait for the next one.
            time.sleep(codes.interval - time.time() % codes.interval + 1)
            if not accepted():
                raise DnsError(
                    "Hover refused the one-time code", "Check totp_secret, and this machine's clock"
                )

    def _call(self, method: str, path: str, **options: Any) -> Any:
        reply = self._web.send(method, path, **options)
        document = self._web.document(reply)
        if not (reply.ok and document.get("succeeded")):
            raise self._web.refusal(reply, document.get("error") or document.get("errors"))
        return document

    def _relative(self, name: str) -> str:
        return "@" if name == self.domain else name.removesuffix(f".{self.domain}")

    def find_zone(self) -> Zone | None:
        found = [d for d in self._call("GET", "/api/domains")["domains"] if d["domain_name"] == self.domain]
        return Zone(found[0]["id"], found[0]["nameservers"]) if found else None

    def read(self, name: str, kind: str) -> list[Entry]:
        return [
            Entry(
                each["content"] if kind == "TXT" else values.reported(kind, each["content"]),
                int(each["ttl"]),
                each["id"],
            )
            for each in self._call("GET", f"{_RECORDS}/{self.domain}")["domain"]["dns"]
            if (each["name"].lower(), each["type"]) == (self._relative(name), kind)
        ]

    def _delete(self, entries: list[Entry]) -> None:
        if entries:
            ids = [entry.handle for entry in entries]
            self._call(
                "DELETE", _RECORDS, json={"domains": [{"id": f"domain-{self.domain}", "dns_records": ids}]}
            )

    def write(self, change: Change) -> None:
        """Apply the change by adding and deleting records, since this API cannot edit one.

        New values are added before old ones are deleted where possible, so that the name always has a value.
        """
        in_the_way = [e for e in change.removed if change.type == "CNAME" or e.value in change.added]
        self._delete(in_the_way)
        for value in change.added:
            record = {
                "name": self._relative(change.name),
                "type": change.type,
                "content": value if change.type == "CAA" else " ".join(values.fields(change.type, value)),
                "ttl": str(change.ttl),
            }
            self._call("POST", _RECORDS, json={"id": f"domain-{self.domain}", "dns_record": record})
        self._delete([entry for entry in change.removed if entry not in in_the_way])
