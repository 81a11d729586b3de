"""The request that a step stores in the Pulumi state, and passes to the controller.

A stored request may be years old when it runs. So an operation is never renamed or removed, and an argument
that is added later has a default.
"""

from dataclasses import dataclass, field
from typing import Any

from rackwright_controller.errors import Failure
from rackwright_controller.parsing import parse_json

VERSION = 1
"""The newest version of the request format that this release can read."""


@dataclass(frozen=True, kw_only=True)
class Access:
    """The OpenSSH config, pinned host keys and private keys with which to log in to hosts."""

    ssh_config: str = ""
    known_hosts: str = ""
    keys: dict[str, str] = field(default_factory=dict)
    """Private keys, by the file name that `ssh_config` gives them."""


@dataclass(frozen=True, kw_only=True)
class Request:
    """One operation to run, with its arguments and the SSH access that it needs."""

    version: int
    operation: str
    """A package of the controller and one of its operations, such as `kubeadm.leave`."""
    step: str
    """The name of the step, for error messages."""
    subject: str
    """What the step acts on, such as a node, for error messages."""
    access: Access
    earlier_access: list[Access] = field(default_factory=list)
    """Access to further hosts, as an earlier run reached them. Every other source takes precedence."""
    handover: str
    """The id of the folder in which a running program leaves its current keys, addresses and settings."""
    is_stored: bool
    """Whether the request comes from the state, because its step is being deleted.

    Its `access` may then be out of date.
    """
    arguments: dict[str, Any]
    secret_arguments: list[str] = field(default_factory=list)
    """The names of the arguments whose values are masked in the output."""


@dataclass(frozen=True)
class _Versioned:
    version: int


def read_request(text: str) -> Request:
    """Parse a request, and refuse one that a newer release stored in a newer format."""
    if (version := parse_json(_Versioned, text, "the step").version) > VERSION:
        raise Failure(
            f"a newer Rackwright stored this step, in version {version} of its format",
            "Upgrade the rackwright package of this project",
        )
    return parse_json(Request, text, "the step")
