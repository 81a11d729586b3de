"""Finds the meaning of a step: in the preview's log, or in the state if the program has dropped the step."""

import json
import re
from collections.abc import Mapping
from typing import Any

from rackwright.cli.review.preview import Change, Preview
from rackwright.cli.review.resources import unknown_resource
from rackwright.remote.meaning import QUIET, STORED_VARIABLE, Meaning, runs
from rackwright.services.dns.command import RECORD, ZONE
from rackwright.state.migrations import DELETIONS_OF_0_2

_UNREAD_SENTENCE = "runs the step {}, whose meaning could not be read"
_UNREAD = Meaning(create=_UNREAD_SENTENCE, again=_UNREAD_SENTENCE, destructive=["create", "again"])
"""A step whose logged meaning may have been lost. It could do anything, so it counts as destructive."""


def _environment(change: Change) -> Mapping[str, Any]:
    environment = change.inputs.get("environment")
    return environment if isinstance(environment, Mapping) else {}


def _dropped_dns_command(change: Change, zone: Change) -> Meaning | None:
    """Return the meaning of a `DnsCommand` that deletes something, or None for any other step."""
    action = change.inputs.get("delete")
    if action == "close-zone":
        return ZONE.about(zone.name)
    if action not in ("remove-record", "release"):
        return None
    try:
        record = json.loads(_environment(change)["RACKWRIGHT_DNS"])
        return RECORD.about(f"{record['name']} {record['type']}")
    except (KeyError, TypeError, ValueError):
        # If one of a record's values is a secret, Pulumi hides all of its arguments.
        return RECORD.about(" ".join(change.name.split(":")[1:3]))


def _dropped_step_of_0_2(change: Change, component: Change) -> Meaning | None:
    """Return the meaning that a step's name had in release 0.2.0, or None if it had none."""
    for pattern, fields in DELETIONS_OF_0_2.items():
        if found := re.fullmatch(pattern, f"{component.kind} {component.name} {change.name}"):
            return Meaning(found.groupdict().get("subject", ""), **fields)
    return None


def _dropped(change: Change, component: Change | None) -> Meaning:
    if STORED_VARIABLE in (environment := _environment(change)):
        try:
            return Meaning(**json.loads(environment[STORED_VARIABLE]))
        except (TypeError, ValueError):
            return unknown_resource(change)
    if component is None:
        return unknown_resource(change)
    return _dropped_dns_command(change, component) or _dropped_step_of_0_2(change, component) or QUIET


def step_meaning(preview: Preview, change: Change, component: Change | None) -> Meaning:
    """Return the meaning of a step. `component` is its component if that is Rackwright's, or else None."""
    if change.op == "delete":
        meaning = _dropped(change, component)
        is_carried_on = meaning.is_shared and any(
            (other.subject, other.delete) == (meaning.subject, meaning.delete)
            for other in preview.meanings.values()
        )
        return QUIET if is_carried_on else meaning
    if logged := preview.meanings.get((change.type, change.name)):
        return logged
    if component is None:
        return unknown_resource(change)
    return _UNREAD.about(change.name) if preview.has_lost_meanings else runs("runs the step {}", change.name)
