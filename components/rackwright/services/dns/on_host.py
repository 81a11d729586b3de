"""What a step needs to install the `rackwright_dns` client on a host, with the job that it is to do."""

from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any

from pulumi import Input, Output

from rackwright.remote.script import Value
from rackwright.services.dns.command import as_json

CLIENT = "services/dns/scripts/client.sh"
_SHARED = ("__init__", "__main__", "api", "challenge", "dynamic", "edits", "resources", "values", "web")
"""The modules of `rackwright_dns` that a host gets whichever DNS services it uses."""


def client_values(kinds: Sequence[str], job: Mapping[str, Input[Any]]) -> dict[str, Value]:
    """Return the variables that `install_dns_client` reads in the script `CLIENT`.

    `kinds` names the DNS services whose modules the host needs. `job` holds credentials, so it is a secret.
    """
    files = [f"{module}.py" for module in (*_SHARED, *sorted(set(kinds)))]
    package = resources.files("rackwright_dns")
    return {
        "DNS_KINDS": sorted(set(kinds)),
        "DNS_FILES": files,
        "DNS_SOURCES": [package.joinpath(file).read_text(encoding="utf-8") for file in files],
        "DNS_JOB": Output.secret(as_json(job)),
    }
