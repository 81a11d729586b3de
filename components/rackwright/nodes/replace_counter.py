"""The numbers that ask for another machine when they are raised: `generation`, and those in `replace`."""

from collections.abc import Iterable, Mapping
from typing import Any

from pulumi import Resource

from rackwright.state.history import plain_digest
from rackwright.state.node_records import Record
from rackwright.state.previous import keep, previous_state

_DEFAULTS = {"generation": 1, "replace": 0}


class ReplaceCounter:
    """One such number. Lowering it counts only once a run with the lower number has finished.

    Otherwise, putting the config back after a run that failed would read as raising it. To tell whether a
    run has finished, each number above the default has a marker that depends on nothing. Pulumi deletes
    such a resource last of all, and only if nothing has failed.
    """

    def __init__(self, owner: str, key: str, asked: int, parent: Resource, records: Iterable[Record]) -> None:
        """`key` is the number's name in a node's record, and `records` are those of the nodes it concerns."""
        self._prefix, self._key, self.asked = f"{owner}:asked:{key}:", key, asked
        if asked != _DEFAULTS[key]:
            # A marker that is made again gets another value, so that no record takes it for the earlier one.
            fresh = plain_digest([self._lowered(each) for each in records])
            keep(f"{self._prefix}{asked}", self._marker(asked) or fresh, parent)

    def _marker(self, number: float) -> str:
        return str(previous_state().record(f"{self._prefix}{number:.0f}") or "")

    def _lowered(self, record: Record) -> Mapping[str, Any]:
        found: Mapping[str, Any] = record.get("lowered", {}).get(self._key, {})
        return found

    def _reached(self, record: Record) -> float:
        """The highest number that the node's machine answers to."""
        lowered = self._lowered(record)
        still_counts = lowered and self._marker(lowered["from"]) == lowered["marker"]
        return float(max(record[self._key], lowered["from"] if still_counts else 0))

    def is_raised(self, record: Record) -> bool:
        return self.asked > self._reached(record)

    def lowered(self, record: Record) -> Mapping[str, Any]:
        """What the node's next record must hold of a higher number that it had."""
        if record and self.asked < record[self._key]:
            reached = self._reached(record)
            if marker := self._marker(reached):
                return {"from": reached, "marker": marker}
        return self._lowered(record)
