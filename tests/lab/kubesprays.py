"""A real Kubernetes API for the stand-in playbooks, which install none.

It runs beside the tests. The playbooks give each control node kubectl and a port that leads to it, and they
register and delete the nodes.
"""

import json
import subprocess
from contextlib import ExitStack, contextmanager

from flask import Flask, send_file

from rackwright_lab.addresses import SERVICES
from rackwright_lab.build import conda, debian
from tests.lab import stores
from tests.lab.harness import eventually, run

TOKEN = "hush-admin"
_PORT = 16443
_ETCD = "http://127.0.0.1:12379"


def kubectl(*arguments, **options):
    login = f"--server=https://{SERVICES}:{_PORT}", f"--token={TOKEN}", "--insecure-skip-tls-verify"
    program = conda.kubernetes.path / "bin/kubectl"
    return run(program, "--kubeconfig=/dev/null", *login, *arguments, env={"no_proxy": "*"}, **options)


def set_status(kind, name, status):
    """Does what a controller would, since none runs."""
    kubectl("patch", kind, name, "--subresource=status", "--patch", json.dumps({"status": status}))


@contextmanager
def _running(folder, program, flags):
    command = [program, *(f"--{name}={value}" for name, value in flags.items())]
    with (
        (folder / f"{program.name}.log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process,
    ):
        try:
            yield
        finally:
            process.kill()


@contextmanager
def api(folder):
    """Yields the variables by which the playbooks find it."""
    (folder / "tokens.csv").write_text(f"{TOKEN},admin,1,system:masters\n")
    run("ssh-keygen", "-q", "-t", "rsa", "-m", "PEM", "-N", "", "-f", folder / "accounts.key")
    etcd = {
        "listen-client-urls": _ETCD,
        "advertise-client-urls": _ETCD,
        "listen-peer-urls": "http://127.0.0.1:12380",
    }
    server = {
        "etcd-servers": _ETCD,
        "bind-address": SERVICES,
        "advertise-address": SERVICES,
        "secure-port": _PORT,
        "cert-dir": ".",
        "token-auth-file": "tokens.csv",
        "service-account-issuer": "https://kubernetes.default.svc",
        "service-account-key-file": "accounts.key",
        "service-account-signing-key-file": "accounts.key",
        # Each leaves work for a controller.
        "disable-admission-plugins": "ServiceAccount,StorageObjectInUseProtection,TaintNodesByCondition",
    }
    downloads = Flask(__name__)
    downloads.get("/kubectl")(lambda: send_file(conda.kubernetes.path / "bin/kubectl"))
    with ExitStack() as running:
        running.enter_context(_running(folder, debian.ETCD / "etcd", etcd))
        running.enter_context(_running(folder, conda.kubernetes.path / "bin/kube-apiserver", server))
        url = running.enter_context(stores.serve(downloads))
        eventually(lambda: kubectl("get", "--raw=/readyz"))
        yield {"lab_api": f"{SERVICES}:{_PORT}", "lab_kubectl": f"{url}/kubectl"}
