"""Detects changes to settings, by comparing them with the values that something was built with."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import pulumi
from pulumi import Input, Output

from rackwright.config.errors import refuse
from rackwright.model.outputs import derive


def plain_digest(known: Any, length: int = 16) -> str:
    """Return the first `length` hex digits of the SHA-256 of a value that has no Outputs in it."""
    return hashlib.sha256(json.dumps(known, sort_keys=True, default=str).encode()).hexdigest()[:length]


def digest(value: Input[Any], length: int = 16) -> Output[str]:
    """Return the `plain_digest` of a value that may have Outputs in it. It is a secret if any of them is."""
    return derive(value, lambda known: plain_digest(known, length))


def first_value(
    name: str,
    value: Input[Any],
    parent: pulumi.Resource,
    after: Sequence[pulumi.Resource] = (),
    since: Any = None,
) -> Output[Any]:
    """Store a value once, in a Stash, and return the stored value in this and every later run.

    It is stored when the resources in `after` exist. A change of `since` discards it and stores the current
    value.
    """
    options = pulumi.ResourceOptions(
        parent=parent, depends_on=after, ignore_changes=["input"], replacement_trigger=since
    )
    return pulumi.Stash(name, input=value, opts=options).output


def keep_fixed(
    name: str,
    values: Mapping[str, Input[str]],
    parent: pulumi.Resource,
    after: Sequence[pulumi.Resource],
    applied_once: Mapping[str, Input[Any]] | None = None,
) -> None:
    """Fail the preview if a setting differs from the value that it had when `after` was created.

    `values` holds the settings that cannot change, by their config path. A change to one of `applied_once`
    only brings a warning, and only digests of those are stored.
    """
    digests = {path: Output.unsecret(digest(value, 8)) for path, value in (applied_once or {}).items()}
    first = first_value(name, {**values, **digests}, parent, after)

    def check(path: str, value: Input[str]) -> None:
        def compare(pair: Sequence[Any]) -> None:
            first_values, now = pair
            was = first_values.get(path, now)
            if was != now and path in digests:
                pulumi.log.warn(f"{path} has changed. The running cluster keeps its first value.", parent)
            elif was != now:
                refuse(
                    path,
                    f"got {now!r}, but this was built with {was!r}, which cannot be changed. Put it back",
                )

        Output.all(first, value).apply(compare)

    for path, value in {**values, **digests}.items():
        check(path, value)
