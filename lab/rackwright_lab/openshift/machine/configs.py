"""Imitates the machine config server, which serves Ignition configs to booting nodes.

On the bootstrap node it serves no worker config. The first control node to ask there gets `first.ign`, which
makes that node run the control plane.
"""

import itertools
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from .api import serving

_request_numbers = itertools.count()
"""Counts requests to find the first, since all machines have one address behind the load balancer."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        file = Path(f"{Path(self.path).name}.ign")
        if not file.exists():
            self.send_error(500)
            return
        if Path("first.ign").exists() and next(_request_numbers) == 0:
            file = Path("first.ign")
        self.send_response(200)
        self.send_header("Content-Length", str(file.stat().st_size))
        self.end_headers()
        self.wfile.write(file.read_bytes())


class _Server(ThreadingHTTPServer):
    def handle_error(self, request: object, client_address: object) -> None:
        """Ignore errors, since a load balancer's health check hangs up at once."""


if __name__ == "__main__":
    server = _Server(("", 22623), _Handler)
    server.socket = serving("server.pem").wrap_socket(
        server.socket, server_side=True, do_handshake_on_connect=False
    )
    server.serve_forever()
