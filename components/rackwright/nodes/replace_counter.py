"""Decides whether `generation`, or a node's number in `replace`, has been raised to ask for a new machine."""

from collections.abc import Iterable, Mapping
from typing import Any

from pulumi import Resource

from rackwright.state.history import plain_digest
from rackwright.state.node_records import Record
from rackwright.state.previous import keep, previous_state

_DEFAULTS = {"generation": 1, "replace": 0}


class ReplaceCounter:
    """Compares one such number in the config with the records of the nodes that it applies to.

    Lowering the number takes effect only once a run with the lower number has finished. Otherwise, if that
    run failed after it had updated a record, reverting the config would look like raising the number, and
    would replace the machine.

    To tell whether the run has finished, each number above the default has a marker: a Stash that depends on
    nothing. Lowering the number drops its marker from the program, and Pulumi deletes such a resource last of
    all, and only if nothing has failed. Meanwhile the node's record notes the higher number and its marker's
    value under `lowered`. The higher number still counts for as long as the state holds that marker.
    """

    def __init__(self, owner: str, key: str, asked: int, parent: Resource, records: Iterable[Record]) -> None:
        """Declare the marker of `asked`, which is the number in the config.

        `owner` starts the marker's name. `key` is the number's key in a node's record, and `records` are the
        previous records of the nodes that the number applies to.
        """
        self._prefix, self._key, self.asked = f"{owner}:asked:{key}:", key, asked
        if asked != _DEFAULTS[key]:
            # A marker that is created again gets a new value, so that no record mistakes it for the old one.
            new_value = plain_digest([self._lowered(each) for each in records])
            keep(f"{self._prefix}{asked}", self._marker(asked) or new_value, parent)

    def _marker(self, number: float) -> str:
        """Return the value of this number's marker in the previous state, or an empty string."""
        return str(previous_state().record(f"{self._prefix}{number:.0f}") or "")

    def _lowered(self, record: Record) -> Mapping[str, Any]:
        """Return a record's `lowered` entry for this number, which is empty if it was never lowered."""
        found: Mapping[str, Any] = record.get("lowered", {}).get(self._key, {})
        return found

    def _satisfied_number(self, record: Record) -> float:
        """Return the number that a machine satisfies: the recorded one, or a higher one that still counts."""
        lowered = self._lowered(record)
        still_counts = lowered and self._marker(lowered["from"]) == lowered["marker"]
        return float(max(record[self._key], lowered["from"] if still_counts else 0))

    def is_raised(self, record: Record) -> bool:
        """Return whether the config asks to replace the node that has this record."""
        return self.asked > self._satisfied_number(record)

    def lowered(self, record: Record) -> Mapping[str, Any]:
        """Return the `lowered` entry for a node's next record: its earlier, higher number and the marker."""
        if record and self.asked < record[self._key]:
            satisfied = self._satisfied_number(record)
            if marker := self._marker(satisfied):
                return {"from": satisfied, "marker": marker}
        return self._lowered(record)
