"""One web server for the package repositories and the image registry."""

import re
import ssl
import threading
from collections.abc import Iterable
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from rackwright_lab.addresses import PRIVATE_MIRROR, SERVICES
from rackwright_lab.build import cilium, e2e
from rackwright_lab.build.boot_media import guest_images, installer
from rackwright_lab.build.cache import Artifact
from rackwright_lab.build.openshift import release
from rackwright_lab.build.registry import MANIFEST_TYPE
from rackwright_lab.paths import LOGS, OWN_DOWNLOADS
from rackwright_lab.site import pki

_REGISTRY = re.compile(r"/v2/(?P<image>[\w/-]+)/(manifests|blobs)/(?P<reference>\w[\w.:-]*)")
_WHEN_BUILT = (release, installer, *guest_images.values(), e2e.images, cilium.images)
"""The artifacts that are served from the moment that someone has built them."""
_folders: list[Path] = []
"""The folders in which a request is looked up. The first that has the file answers."""


def serve(artifacts: Iterable[Artifact]) -> None:
    """Serve these artifacts from now on. They have to be built already."""
    _folders[:] = [OWN_DOWNLOADS, *(each.path for each in (*artifacts, *_WHEN_BUILT))]


class _Handler(SimpleHTTPRequestHandler):
    """Serves files from the build cache, and the read-only part of the OCI registry API."""

    protocol_version = "HTTP/1.1"
    _blob: Path | None = None

    def translate_path(self, path: str) -> str:
        if asked := _REGISTRY.match(path):
            folder = "blobs" if asked["reference"].startswith("sha256:") else f"tags/{asked['image']}"
            path = f"/{folder}/{asked['reference']}"
        self.directory = "/"
        relative = super().translate_path(path).lstrip("/")
        places = (folder / relative for folder in _folders)
        file = next((place for place in places if place.exists()), OWN_DOWNLOADS / relative)
        self._blob = file.resolve() if asked else None
        return str(file)

    def guess_type(self, path: Any) -> str:
        return MANIFEST_TYPE if "/manifests/" in self.path else "application/octet-stream"

    def end_headers(self) -> None:
        if self._blob:
            self.send_header("Docker-Content-Digest", self._blob.name)
        super().end_headers()

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        with (LOGS / "mirror.log").open("a") as log:
            print(self.client_address[0], self.headers["Host"], self.path, int(code), file=log)

    def log_error(self, *arguments: Any) -> None:
        """Log nothing, since `log_request` already records the status."""


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


def _context(authority: pki.CertificateAuthority) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(authority.server)
    return context


def start() -> None:
    """Serve HTTP and HTTPS in background threads. SNI selects the public or the private certificate."""
    public, private = _context(pki.PUBLIC), _context(pki.PRIVATE)

    def choose_certificate(connection: ssl.SSLSocket | ssl.SSLObject, name: str | None, _: object) -> None:
        if name == PRIVATE_MIRROR:
            connection.context = private

    public.sni_callback = choose_certificate
    plain, secure = _Server((SERVICES, 80), _Handler), _Server((SERVICES, 443), _Handler)
    secure.socket = public.wrap_socket(secure.socket, server_side=True, do_handshake_on_connect=False)
    for server in plain, secure:
        threading.Thread(target=server.serve_forever, daemon=True).start()
