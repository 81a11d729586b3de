"""Which settings a machine was booted with, as digests."""

from collections.abc import Mapping, Sequence
from typing import Any

from pulumi import Input, Output

from rackwright.config.history import plain_digest
from rackwright.outputs import derive

_UNSET: tuple[object, ...] = (None, [], {})


def record(settings: Mapping[str, Input[Any]]) -> Output[str]:
    """Those that are unset are left out, so that a release which adds one changes no record."""
    given = {name: value for name, value in settings.items() if value not in _UNSET}
    text = derive(given, lambda known: " ".join(f"{k}={plain_digest(known[k], 8)}" for k in sorted(known)))
    # Whoever can read this can read the user data too, so a digest of a secret gives nothing away.
    return Output.unsecret(text)


def changed(booted: Input[str], wanted: Input[str]) -> Output[list[str]]:
    def compare(pair: Sequence[str]) -> list[str]:
        return sorted({entry.partition("=")[0] for entry in set(pair[0].split()) ^ set(pair[1].split())})

    return Output.unsecret(derive([booted, wanted], compare))
