"""Runs real etcd, kube-apiserver and kube-controller-manager, all on one control node."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from urllib.request import urlretrieve

from .api import setting

_CONTROLLERS = "certificatesigningrequest-signing", "namespace", "serviceaccount", "serviceaccount-token"


def _start(program: str, flags: dict[str, str]) -> None:
    subprocess.Popen([f"./{program}", *(f"--{name}={value}" for name, value in flags.items())])


def main() -> None:
    for name in "etcd", "kube-apiserver", "kube-controller-manager", "kinds.json":
        if not Path(name).exists():
            print(f"pulling {name} from {setting('registry')}")
            urlretrieve(f"http://{setting('registry')}/openshift/payload/{name}", "download")
            Path("download").chmod(0o755)
            Path("download").rename(name)
    if not Path("named.pem").exists():
        shutil.copy("server.pem", "named.pem")
    kubeconfig = {
        "clusters": [
            {
                "name": "own",
                "cluster": {"server": "https://127.0.0.1:6443", "certificate-authority": "ca.crt"},
            }
        ],
        "users": [{"name": "own", "user": {"client-certificate": "admin.pem", "client-key": "admin.pem"}}],
        "contexts": [{"name": "own", "context": {"cluster": "own", "user": "own"}}],
        "current-context": "own",
    }
    Path("kubeconfig").write_text(json.dumps(kubeconfig))
    _start("etcd", {"unsafe-no-fsync": "true", "log-level": "error"})
    server = {
        "etcd-servers": "http://127.0.0.1:2379",
        "authorization-mode": "Node,RBAC",
        "token-auth-file": "tokens.csv",
        "tls-sni-cert-key": f"named.pem,named.pem:api.{setting('domain')}",
        "service-account-issuer": "https://kubernetes.default.svc",
        "service-cluster-ip-range": "172.30.0.0/16",
        "kubelet-preferred-address-types": "InternalIP",
        **dict.fromkeys(("client-ca-file", "kubelet-certificate-authority"), "ca.crt"),
        **dict.fromkeys(("tls-cert-file", "tls-private-key-file"), "server.pem"),
        **dict.fromkeys(("service-account-key-file", "service-account-signing-key-file"), "ca.key"),
    }
    _start("kube-apiserver", server)
    manager = {
        "kubeconfig": "kubeconfig",
        "controllers": ",".join(f"{each}-controller" for each in _CONTROLLERS),
        "leader-elect": "false",
        "secure-port": "0",
        "cluster-signing-cert-file": "ca.crt",
        **dict.fromkeys(("cluster-signing-key-file", "service-account-private-key-file"), "ca.key"),
    }
    while True:
        subprocess.run(
            ["./kube-controller-manager", *(f"--{name}={value}" for name, value in manager.items())]
        )
        if os.waitpid(-1, os.WNOHANG)[0]:
            return


if __name__ == "__main__":
    main()
