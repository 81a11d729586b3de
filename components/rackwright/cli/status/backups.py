"""Finds out when each of a stack's backups last succeeded."""

import json
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from rackwright_controller.facts import Unknown
from rackwright_controller.status.model import Node, Observation


def _latest(text: str) -> dict[str, datetime | None]:
    found = {}
    for name, listing in (line.split(maxsplit=1) for line in text.splitlines()):
        times = [datetime.fromisoformat(each["time"]) for each in json.loads(listing) or ()]
        found[name] = max(times, default=None)
    return found


def latest(seen: Mapping[Node, Observation]) -> dict[str, datetime | Unknown | None]:
    """Return the time of each backup's newest snapshot, or None if it has none.

    If a host cannot read its store, the reason is given under the host's name.
    """
    found: dict[str, datetime | Unknown | None] = {}
    for node, each in seen.items():
        if each.login == "works":
            reply = each.replies.read("latest_backups", _latest)
            found |= {node.name: reply} if isinstance(reply, Unknown) else reply
    return found


def _in_words(age: timedelta) -> str:
    hours = age / timedelta(hours=1)
    if hours < 2:
        minutes = round(hours * 60)
        return "1 minute" if minutes == 1 else f"{minutes} minutes"
    return f"{hours:.0f} hours" if hours < 48 else f"{age.days} days"


def notes(backups: Mapping[str, datetime | Unknown | None], now: datetime) -> Iterable[str]:
    """Yield a sentence on each result of `latest`."""
    for name, when in backups.items():
        if isinstance(when, Unknown):
            yield f"{name}: cannot read its backups: {when.reason}"
        elif when is None:
            yield f"{name}: no backup has succeeded yet."
        else:
            yield f"{name}: the last backup succeeded {_in_words(now - when)} ago."
