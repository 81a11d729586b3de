"""One web server for the package repositories and the image registry."""

import re
import ssl
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from rackwright_lab.addresses import PRIVATE_MIRROR, SERVICES
from rackwright_lab.build.boot_media import IMAGE, guest_image, installer
from rackwright_lab.build.images import MANIFEST_TYPE, images
from rackwright_lab.build.openshift import release
from rackwright_lab.build.repositories import repositories
from rackwright_lab.build.salt import salt_repository
from rackwright_lab.paths import LOGS
from rackwright_lab.site import pki

_REGISTRY = re.compile(r"/v2/(?P<image>[\w/-]+)/(manifests|blobs)/(?P<reference>\w[\w.:-]*)")
_FOLDERS = {
    "/openshift/": release,
    "/artifactory/": salt_repository,
    "/installer-amd64/": installer,
    f"/{IMAGE}": guest_image,
    "": repositories,
}
"""Maps a part of a URL's path to the artifact that serves it. The first match wins."""


class _Handler(SimpleHTTPRequestHandler):
    """Serves files from the build cache, and the read-only part of the OCI registry API."""

    protocol_version = "HTTP/1.1"
    _blob: Path | None = None

    def translate_path(self, path: str) -> str:
        self._blob = None
        self.directory = str(next(each for part, each in _FOLDERS.items() if part in path).path)
        if not (asked := _REGISTRY.match(path)):
            return super().translate_path(path)
        folder = "blobs" if asked["reference"].startswith("sha256:") else f"tags/{asked['image']}"
        self._blob = (images.path / folder / asked["reference"]).resolve()
        return str(self._blob)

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
