"""Points a kubeconfig at another address of its API server."""

from collections.abc import Sequence

import yaml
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
