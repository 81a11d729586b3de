"""Boot records, which show whether a machine's settings have changed since it booted.

A record is a line of `name=digest` pairs, one for each setting. `cloud_init` may contain a password, and a
plain digest would let a reader test guesses of it. A record therefore either has digests that are keyed with
the root secret, or is stored as a Pulumi secret.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from pulumi import Input, Output, Resource, ResourceOptions, Stash

from rackwright.model.outputs import derive
from rackwright.state.history import plain_digest
from rackwright.state.root_secret import RootSecret

_UNSET: tuple[object, ...] = (None, [], {})
# Plain and keyed digests are told apart by their length. A whole record must fit into a Nova metadata value,
# which holds 255 characters.
_PLAIN_LENGTH, _KEYED_LENGTH = 8, 10


def record(settings: Mapping[str, Input[Any]]) -> Output[str]:
    """Return a record with a plain digest of each setting, as a secret.

    Unset settings are left out, so a release that adds a setting changes no record.
    """

    def text(known: Mapping[str, Any]) -> str:
        return " ".join(f"{name}={plain_digest(known[name], _PLAIN_LENGTH)}" for name in sorted(known))

    given = {name: value for name, value in settings.items() if value not in _UNSET}
    return derive(given, text, secret=True)


def _digests(text: str) -> dict[str, str]:
    entries = (entry.partition("=") for entry in text.split())
    return {name: digest for name, _, digest in entries}


def rekeyed(root_secret: RootSecret, text: str) -> str:
    """Convert a record's plain digests to keyed ones. Digests that are already keyed stay as they are."""
    return " ".join(
        f"{name}={root_secret.rekey(digest)[:_KEYED_LENGTH] if len(digest) == _PLAIN_LENGTH else digest}"
        for name, digest in _digests(text).items()
    )


def keyed(root_secret: RootSecret, settings: Mapping[str, Input[Any]]) -> Output[str]:
    """Return a record with keyed digests. It may be stored in clear text once the root secret is stored."""
    return Output.unsecret(derive(record(settings), lambda text: rekeyed(root_secret, text)))


def exposes_secret(text: str) -> bool:
    """Return whether a record has a plain digest of `cloud_init`, as those of 0.2.0 and earlier do."""
    return len(_digests(text).get("cloud_init", "")) == _PLAIN_LENGTH


def changed(booted: Input[str], wanted: Input[str]) -> Output[list[str]]:
    """Return the names of the settings in which two records differ."""

    def compare(pair: Sequence[str]) -> list[str]:
        return sorted({entry.partition("=")[0] for entry in set(pair[0].split()) ^ set(pair[1].split())})

    return Output.unsecret(derive([booted, wanted], compare))


def track(
    name: str, settings: Mapping[str, Input[Any]], parent: Resource, machine: Resource, token: Any
) -> Output[list[str]]:
    """Store a machine's record in the state, and return the settings that have changed since it booted.

    `token` is the machine's replacement trigger, so a replacement machine gets a new record. A record that an
    earlier release stored in clear text is encrypted.
    """
    wanted = record(settings)
    options = ResourceOptions(
        parent=parent,
        depends_on=[machine],
        replacement_trigger=token,
        additional_secret_outputs=["input", "output"],
    )
    return changed(Stash(f"{name}:booted", input=wanted, opts=options).output, wanted)
