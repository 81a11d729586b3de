"""The machine config server. The bootstrap node's serves no worker, and lets the first to ask lead."""

import itertools
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from .api import serving

_turns = itertools.count()
"""Behind the balancer, all machines have one address."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        file = Path(f"{Path(self.path).name}.ign")
        if not file.exists():
            self.send_error(500)
            return
        if Path("first.ign").exists() and next(_turns) == 0:
            file = Path("first.ign")
        self.send_response(200)
        self.send_header("Content-Length", str(file.stat().st_size))
        self.end_headers()
        self.wfile.write(file.read_bytes())


class _Server(ThreadingHTTPServer):
    def handle_error(self, request: object, client_address: object) -> None:
        """A balancer's health check hangs up at once."""


if __name__ == "__main__":
    server = _Server(("", 22623), _Handler)
    server.socket = serving("server.pem").wrap_socket(
        server.socket, server_side=True, do_handshake_on_connect=False
    )
    server.serve_forever()
