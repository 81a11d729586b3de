"""Approves the certificate requests of the stack's own nodes, and leaves all others pending.

A timer runs it on the bastion. The ConfigMap rackwright/nodes maps each node's name to its address, followed
by the word `joining` while the node may ask to join.
"""

from __future__ import annotations

import base64
import json
import subprocess
import sys
from collections.abc import Mapping
from typing import Any

from cryptography import x509

_BOOTSTRAPPER = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper"
_PREFIX = "system:node:"


def is_ours(spec: Mapping[str, Any], nodes: Mapping[str, str]) -> bool:
    """Return whether the request with this `spec` should be approved. `nodes` is the ConfigMap's data.

    A client certificate is approved only for a node that is joining. A serving certificate is approved only
    if the node itself asks for it, and for nothing but its own name and address.
    """
    try:
        request = x509.load_pem_x509_csr(base64.b64decode(spec["request"]))
        subject = sorted((each.oid.dotted_string, str(each.value)) for each in request.subject)
        names = [
            str(name.value) if isinstance(name, (x509.DNSName, x509.IPAddress)) else ""
            for extension in request.extensions
            if isinstance(extension.value, x509.SubjectAlternativeName)
            for name in extension.value
        ]
    except (ValueError, x509.DuplicateExtension, x509.UnsupportedGeneralNameType):
        return False
    for node, entry in nodes.items():
        # These are the OIDs of the organization (O) and the common name (CN).
        if subject != [("2.5.4.10", "system:nodes"), ("2.5.4.3", _PREFIX + node)]:
            continue
        address, *state = entry.split()
        if spec["signerName"] == "kubernetes.io/kube-apiserver-client-kubelet":
            return spec["username"] == _BOOTSTRAPPER and state == ["joining"] and not names
        if spec["signerName"] == "kubernetes.io/kubelet-serving":
            return spec["username"] == _PREFIX + node and bool(names) and set(names) <= {node, address}
    return False


def main(folder: str) -> None:
    """Approve the pending requests that qualify, with the `oc` and kubeconfig in `folder`."""

    def oc(*arguments: str) -> str:
        command = [f"{folder}/oc", f"--kubeconfig={folder}/kubeconfig", f"--cache-dir={folder}/cache"]
        return subprocess.check_output([*command, "--request-timeout=30s", *arguments], text=True)

    nodes = json.loads(oc("-n", "rackwright", "get", "configmap", "nodes", "-o", "json")).get("data", {})
    requests = json.loads(oc("get", "certificatesigningrequests", "-o", "json"))["items"]
    pending = [each for each in requests if not each["status"].get("conditions")]
    if ours := [each["metadata"]["name"] for each in pending if is_ours(each["spec"], nodes)]:
        print(oc("adm", "certificate", "approve", "--", *ours), end="")


if __name__ == "__main__":
    main(sys.argv[1])
