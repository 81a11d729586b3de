"""Imitates a kubelet, as far as the Kubernetes API can tell.

It requests a client certificate, registers a Node, requests a serving certificate, and listens with that on
port 10250.
"""

import base64
import socket
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from .api import MASTER, REQUESTS, Api, serving, setting, until


def _obtain_certificate(api: Api, signer: str, usage: str, *extensions: str) -> str:
    """Return the name of a PEM file with a key and a certificate from `signer`.

    If the file is missing, this requests the certificate and waits until it has been issued.
    """
    file = Path(f"{signer}.pem")
    if not file.exists():
        key = "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key"
        subject = f"/O=system:nodes/CN=system:node:{socket.gethostname()}"
        request = subprocess.check_output(["openssl", "req", "-new", *key, "-subj", subject, *extensions])
        spec = {
            "request": base64.b64encode(request).decode(),
            "signerName": f"kubernetes.io/{signer}",
            "usages": ["digital signature", usage],
        }
        made = until(lambda: api.call("POST", REQUESTS, {"metadata": {"generateName": "csr-"}, "spec": spec}))
        issued = until(
            lambda: api.call("GET", f"{REQUESTS}/{made['metadata']['name']}")["status"].get("certificate")
        )
        file.write_bytes(Path("key").read_bytes() + base64.b64decode(issued))
    return file.name


class _Health(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"ok")


def main() -> None:
    name = socket.gethostname()
    with socket.create_connection((f"api-int.{setting('domain')}", 6443)) as probe:
        address = probe.getsockname()[0]
    api = Api(_obtain_certificate(Api(), "kube-apiserver-client-kubelet", "client auth"))
    status = {
        "addresses": [{"type": "InternalIP", "address": address}, {"type": "Hostname", "address": name}],
        "conditions": [{"type": "Ready", "status": "True"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": 10250}},
    }
    labels = {MASTER if setting("role") == "master" else "node-role.kubernetes.io/worker": ""}
    api.ensure("/api/v1/nodes", "Node", name, metadata={"name": name, "labels": labels}, status=status)
    own = _obtain_certificate(
        api, "kubelet-serving", "server auth", "-addext", f"subjectAltName=DNS:{name},IP:{address}"
    )
    server = ThreadingHTTPServer(("", 10250), _Health)
    server.socket = serving(own).wrap_socket(server.socket, server_side=True)
    server.serve_forever()


if __name__ == "__main__":
    main()
