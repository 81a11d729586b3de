"""Points a kubeconfig at another address of its API server, and reads when it expires."""

import base64
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import yaml
from cryptography import x509
from pulumi import Input, Output


def repointed(kubeconfig: Input[str], address: Input[str], port: int, name: str | None = None) -> Output[str]:
    """Return the kubeconfig, as a secret, with its server set to this address and port.

    `name`, if given, is the TLS server name that the client asks for and checks the certificate against.
    """

    def repoint(known: Sequence[str]) -> str:
        config = yaml.safe_load(known[0])
        config["clusters"][0]["cluster"]["server"] = f"https://{known[1]}:{port}"
        if name:
            config["clusters"][0]["cluster"]["tls-server-name"] = name
        return yaml.safe_dump(config)

    return Output.secret(Output.all(kubeconfig, address).apply(repoint))


def expires_within(kubeconfig: str, period: timedelta) -> bool:
    """Return whether a client certificate in the kubeconfig ends within this period, or has ended."""
    for entry in yaml.safe_load(kubeconfig).get("users", []):
        match entry:
            case {"user": {"client-certificate-data": str(encoded)}}:
                certificate = x509.load_pem_x509_certificate(base64.b64decode(encoded))
                if certificate.not_valid_after_utc < datetime.now(UTC) + period:
                    return True
    return False
