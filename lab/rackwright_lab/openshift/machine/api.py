"""The cluster's API, at its internal name."""

import json
import ssl
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests"
CONFIG = "/apis/config.openshift.io/v1"
MASTER = "node-role.kubernetes.io/master"


def setting(name: str) -> str:
    return str(json.loads(Path("settings.json").read_text())[name])


def serving(certificate: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    return context


def until(condition: Callable[[], Any]) -> Any:
    while True:
        try:
            if found := condition():
                return found
        except OSError as error:
            print(error)
        time.sleep(2)


class Api:
    """Without a certificate, it logs in as the account with which nodes ask for their first."""

    def __init__(self, certificate: str | None = None) -> None:
        self._context = ssl.create_default_context(cafile="ca.crt")
        self._login = {} if certificate else {"Authorization": f"Bearer {setting('token')}"}
        if certificate:
            self._context.load_cert_chain(certificate)

    def call(self, method: str, path: str, body: object = None, kind: str = "application/json") -> Any:
        """None for what is not there."""
        data = None if body is None else json.dumps(body).encode()
        url = f"https://api-int.{setting('domain')}:6443{path}"
        try:
            request = Request(url, data, self._login | {"Content-Type": kind}, method=method)
            with urlopen(request, context=self._context, timeout=30) as reply:
                return json.load(reply)
        except HTTPError as error:
            if error.code == 404 and method == "GET":
                return None
            raise OSError(f"{method} {path}: {error.read()!r}") from None

    def items(self, path: str) -> list[Any]:
        return list((self.call("GET", path) or {}).get("items", ()))

    def patch(self, path: str, change: object) -> None:
        self.call("PATCH", path, change, "application/merge-patch+json")

    def ensure(self, path: str, kind: str, name: str, **fields: object) -> None:
        """Unless it is there."""
        if not self.call("GET", f"{path}/{name}"):
            version = path.split("/namespaces")[0].removeprefix("/apis/").removeprefix("/api/").split("/")
            own = "/".join(version[: 2 if path.startswith("/apis/") else 1])
            self.call("POST", path, {"metadata": {"name": name}, **fields, "apiVersion": own, "kind": kind})

    def working_nodes(self) -> list[Any]:
        """Those that have their serving certificate."""
        issued = {
            each["spec"]["username"] for each in self.items(REQUESTS) if each["status"].get("certificate")
        }
        return [
            each
            for each in self.items("/api/v1/nodes")
            if f"system:node:{each['metadata']['name']}" in issued
        ]
