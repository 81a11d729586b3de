"""Imitates the ingress router on a worker or a schedulable control node.

It answers plain HTTP on ports 80 and 443 with the node's name.
"""

import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from .api import CONFIG, Api, setting, until

_CERTIFICATE = "kube-apiserver-client-kubelet.pem"


class _Name(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()
        self.wfile.write(socket.gethostname().encode())


class _Server(HTTPServer):
    def handle_error(self, request: object, client_address: object) -> None:
        """Ignore errors, since a load balancer's health check hangs up at once."""


def main() -> None:
    until(Path(_CERTIFICATE).exists)
    api = Api(_CERTIFICATE)

    def belongs_here() -> bool:
        return (
            setting("role") == "worker"
            or api.call("GET", f"{CONFIG}/schedulers/cluster")["spec"]["mastersSchedulable"]
        )

    until(belongs_here)
    for port in 80, 443:
        threading.Thread(target=_Server(("", port), _Name).serve_forever, daemon=True).start()
    until(lambda: not belongs_here())


if __name__ == "__main__":
    main()
