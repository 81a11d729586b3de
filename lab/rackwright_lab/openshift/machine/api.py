"""A small client for the cluster's Kubernetes API at `api-int`, and helpers that the programs share."""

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
    """Return a value from the settings.json that Ignition wrote."""
    return str(json.loads(Path("settings.json").read_text())[name])


def serving(certificate: str) -> ssl.SSLContext:
    """Return a TLS server context for a PEM file that holds a key and its certificate."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    return context


def until(condition: Callable[[], Any]) -> Any:
    """Poll `condition` until it returns a true value, and return that. An OSError is printed and retried."""
    while True:
        try:
            if found := condition():
                return found
        except OSError as error:
            print(error)
        time.sleep(2)


class Api:
    """A client for the Kubernetes API.

    Without a client certificate, it uses the bootstrap token with which nodes request their first one.
    """

    def __init__(self, certificate: str | None = None) -> None:
        self._context = ssl.create_default_context(cafile="ca.crt")
        self._login = {} if certificate else {"Authorization": f"Bearer {setting('token')}"}
        if certificate:
            self._context.load_cert_chain(certificate)

    def call(self, method: str, path: str, body: object = None, kind: str = "application/json") -> Any:
        """Send a request and return its JSON reply, or None for a GET of an object that does not exist."""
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
        """Create an object in the collection at `path`, unless one of that name exists."""
        if not self.call("GET", f"{path}/{name}"):
            version = path.split("/namespaces")[0].removeprefix("/apis/").removeprefix("/api/").split("/")
            own = "/".join(version[: 2 if path.startswith("/apis/") else 1])
            self.call("POST", path, {"metadata": {"name": name}, **fields, "apiVersion": own, "kind": kind})

    def working_nodes(self) -> list[Any]:
        """Return the nodes that have been issued their serving certificate."""
        issued = {
            each["spec"]["username"] for each in self.items(REQUESTS) if each["status"].get("certificate")
        }
        return [
            each
            for each in self.items("/api/v1/nodes")
            if f"system:node:{each['metadata']['name']}" in issued
        ]
