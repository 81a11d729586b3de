"""The request that a step stores in the Pulumi state, and hands to the controller.

A stored request may be years old when it runs. So an operation is never renamed or removed, and an argument
that is added later has a default.
"""

from dataclasses import dataclass, field
from typing import Any

from rackwright_controller.errors import Failure
from rackwright_controller.parsing import parse_json

VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Access:
    """How to log in to hosts."""

    ssh_config: str = ""
    known_hosts: str = ""
    keys: dict[str, str] = field(default_factory=dict)
    """Private keys, by the file name that `ssh_config` gives them."""


@dataclass(frozen=True, kw_only=True)
class Request:
    version: int
    operation: str
    """A package of the controller and one of its operations, such as `kubeadm.leave`."""
    step: str
    subject: str
    """What an error says that the step failed on."""
    access: Access
    earlier_access: list[Access] = field(default_factory=list)
    """More hosts, as an earlier run reached them. Whatever else says how to reach one goes first."""
    handover: str
    """The id of the folder in which a running program leaves today's keys, addresses and settings."""
    is_stored: bool
    """Whether it runs from the state, when its step is deleted. Its access may then be out of date."""
    arguments: dict[str, Any]
    secret_arguments: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Versioned:
    version: int


def read_request(text: str) -> Request:
    if (version := parse_json(_Versioned, text, "the step").version) > VERSION:
        raise Failure(
            f"a newer Rackwright stored this step, in version {version} of its format",
            "Upgrade the rackwright package of this project",
        )
    return parse_json(Request, text, "the step")
