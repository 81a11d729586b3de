"""Chooses the replacement trigger of a node's machine, so that each request replaces it exactly once.

Pulumi replaces a resource whose `replacement_trigger` differs from the stored one, but does not tell a
program what the stored one is. The node's record is not enough to know it, because the record is written
later than the machine, and a run can stop in between.

So before a machine gets a new trigger, a note is stored in the Stash `<cloud>-<node>:trigger`. The note holds
the new trigger, the earlier one, and the id of the machine that is to be replaced. Wherever the run then
stops, the next run can tell which trigger applies: the earlier one if the state still holds that machine, and
otherwise the new one. It can then finish the replacement or, if the edit was reverted, leave the machine
alone.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import pulumi
from pulumi import Resource

from rackwright._engine.outputs import value_of
from rackwright.config import refuse
from rackwright.state import node_records
from rackwright.state.node_records import Ledger
from rackwright.state.previous import keep, previous_state

_UNKNOWN = "unknown"
"""The token of a machine whose real trigger an earlier release has lost.

Recovery takes two runs. The first gives Pulumi None, which clears the stored trigger and replaces nothing.
The second sets the trigger to 1.
"""


@dataclass(frozen=True)
class Trigger:
    """A machine's replacement trigger, with the values of the settings that the machine satisfies."""

    token: int | str = 1
    """The value that Pulumi gets as `replacement_trigger`. It is 1 until the node is first replaced."""
    replacements: int = 0
    """How often the node's machine was replaced on request. It makes each token differ from the last."""
    generation: int = 1
    """The value of `generation` that the machine satisfies. A higher one asks for a new machine."""
    replace: int = 0
    """The node's number in `replace` that the machine satisfies. A higher one asks for a new machine."""

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> Self:
        """Build a trigger from a node's record or from a note, in which the state has made numbers floats."""
        token = stored["token"]
        numbers = (int(stored[key]) for key in ("replacements", "generation", "replace"))
        return cls(token if isinstance(token, str) else int(token), *numbers)


class Replacement:
    """Chooses the trigger that a node's machine gets in this run, and declares the note that records it.

    `asked` is the config's `generation` and the node's number in `replace`. `is_pending` says whether either
    is higher than in the node's record.
    """

    trigger: Trigger
    """The trigger that the machine has once this run has reached it."""
    stored: list[Resource]
    """The note, which the machine must depend on. It is empty for a node that was never replaced."""
    predecessor: str
    """The id of the node's latest machine, or an empty string if it has had none."""

    def __init__(
        self, ledger: Ledger, node: str, parent: Resource, asked: tuple[int, int], *, is_pending: bool
    ) -> None:
        name = f"{ledger.cloud}-{node}"
        self._node = node
        self._record = node_records.previous().get(name, {})
        self._machine = node_records.machine_id(previous_state().resources, name)
        self._note: Mapping[str, Any] = previous_state().record(f"{name}:trigger") or {}
        self._attempt: tuple[pulumi.Stash, int] | None = None
        self.predecessor = self._machine or self._record.get("id", "")

        current = self._current(ledger)
        generation, replace_number = asked
        self.trigger = replace(current, generation=generation, replace=replace_number)
        self.stored = []
        if is_pending and self._needs_another_machine(current, generation, replace_number):
            # A new token replaces the machine. The note must be stored first.
            count = current.replacements + 1
            self.trigger = Trigger(
                f"{count}:{generation}.{replace_number}", count, generation, replace_number
            )
            attempt = int(self._note.get("attempt", 0)) + 1
            note = {"trigger": asdict(self.trigger), "earlier": asdict(current), "replaces": self._machine}
            self._attempt = keep(f"{name}:trigger", note | {"attempt": attempt}, parent), attempt
            self.stored = [self._attempt[0]]
        elif self._note or self.trigger.token != 1:
            # The machine stays. Rewrite the note only if it names another trigger, so that the preview after
            # a replacement is empty.
            is_unchanged = self._note.get("trigger") == asdict(self.trigger)
            settled = self._note if is_unchanged else {"trigger": asdict(self.trigger)}
            self.stored = [keep(f"{name}:trigger", settled, parent)]
        if self.trigger.token == _UNKNOWN:
            pulumi.log.warn(
                f"An earlier release has lost track of when {node} was replaced. It stays as it is. "
                "Run pulumi up once more before you ask to replace it.",
                parent,
            )

    @property
    def token(self) -> int | str | None:
        """The value for `replacement_trigger`.

        None replaces nothing and clears the stored trigger, after which any value can be set.
        """
        return None if self.trigger.token == _UNKNOWN else self.trigger.token

    def _current(self, ledger: Ledger) -> Trigger:
        """Return the trigger with which Pulumi leaves the machine in the state alone."""
        if not self._note:
            recorded = Trigger.read(self._record) if self._record else Trigger()
            return replace(recorded, token=_UNKNOWN) if self._machine in ledger.doubtful else recorded
        latest = Trigger.read(self._note["trigger"])
        # The record is written after the machine, so a matching token proves that the machine has it. If that
        # token is unknown, the stored trigger has been cleared, and can start again at 1.
        if self._record.get("token") == latest.token:
            return replace(latest, token=1) if latest.token == _UNKNOWN else latest
        # The machine that was to be replaced is still in the state, so it still has the earlier trigger.
        if self._note.get("replaces") == self._machine:
            return Trigger.read(self._note["earlier"])
        return latest

    def _needs_another_machine(self, current: Trigger, generation: int, replace_number: int) -> bool:
        """Return whether a pending node still needs a new machine. Refuse if its trigger is unknown.

        A node stays pending until it has joined, even if an interrupted run has already created its
        replacement machine. That machine must not be replaced again.
        """
        if generation <= current.generation and replace_number <= current.replace:
            return False
        # The machine is newer than the record, so an interrupted run of an earlier release has replaced it.
        if current.token == _UNKNOWN and self._record["id"] != self._machine:
            return False
        if _UNKNOWN in (current.token, self._record["token"]):
            refuse(
                self._node,
                "an earlier release has lost track of when it was replaced. Revert this edit, and run "
                "pulumi up until the preview is empty. Then it can be replaced",
            )
        return True

    async def refuse_partial_run(self) -> None:
        """Refuse a run that might replace the machine but skip its leave step, its join step or its volumes.

        Pulumi does not tell a program about `--target`. But each attempt raises a counter in the note, and a
        resource that the run skips answers with its old value.
        """
        if self._attempt is None:
            return
        note, attempt = self._attempt
        answer = await value_of(note.input)
        if not isinstance(answer, Mapping) or answer.get("attempt") != attempt:
            refuse(
                self._node,
                "it is due to be replaced, which takes a whole run, and this one skips resources, as with "
                "--target. Run a plain pulumi up, or take the edit back. "
                "To replace only some nodes, name them in replace",
            )
