"""The replacement trigger of a node's machine.

Pulumi replaces a machine whose trigger differs from the stored one, and does not tell a program what that
is. So a new trigger is written down before the machine gets it, with the id of the machine that it is to
replace. Wherever a run then stops, the id in the state tells which of the two triggers the machine has.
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
"""Stands for a token that an earlier release has lost."""


@dataclass(frozen=True)
class Trigger:
    token: int | str = 1
    replacements: int = 0
    """How often the node's machine was replaced on request. It makes each token differ from the last."""
    generation: int = 1
    replace: int = 0
    """With `generation`, the settings that the machine answers to. Higher ones ask for another."""

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> Self:
        """Take it from a node's record, or from what `asdict` gave."""
        token = stored["token"]
        numbers = (int(stored[key]) for key in ("replacements", "generation", "replace"))
        return cls(token if isinstance(token, str) else int(token), *numbers)


class Replacement:
    """Chooses the trigger that a node's machine gets in this run, and writes it down."""

    trigger: Trigger
    stored: list[Resource]
    """The machine must depend on these. A node that was never replaced needs none."""
    predecessor: str
    """The id of the node's latest machine, or empty."""

    def __init__(
        self, ledger: Ledger, node: str, parent: Resource, asked: tuple[int, int], *, is_pending: bool
    ) -> None:
        name = f"{ledger.cloud}-{node}"
        self._node = node
        self._record = node_records.previous().get(name, {})
        self._machine = node_records.machine_id(previous_state().resources, name)
        self._note: Mapping[str, Any] = previous_state().record(f"{name}:trigger") or {}
        self._pending: tuple[pulumi.Stash, int] | None = None
        self.predecessor = self._machine or self._record.get("id", "")

        current = self._current(ledger)
        generation, times = asked
        self.trigger = replace(current, generation=generation, replace=times)
        self.stored = []
        if is_pending and self._needs_another_machine(current, generation, times):
            count = current.replacements + 1
            self.trigger = Trigger(f"{count}:{generation}.{times}", count, generation, times)
            attempt = int(self._note.get("attempt", 0)) + 1
            note = {"trigger": asdict(self.trigger), "earlier": asdict(current), "replaces": self._machine}
            self._pending = keep(f"{name}:trigger", note | {"attempt": attempt}, parent), attempt
            self.stored = [self._pending[0]]
        elif self._note or self.trigger.token != 1:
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
        """None replaces nothing and clears the stored trigger, after which any value can be set."""
        return None if self.trigger.token == _UNKNOWN else self.trigger.token

    def _current(self, ledger: Ledger) -> Trigger:
        """Work out the trigger under which the machine in the state is left alone."""
        if not self._note:
            recorded = Trigger.read(self._record) if self._record else Trigger()
            return replace(recorded, token=_UNKNOWN) if self._machine in ledger.doubtful else recorded
        latest = Trigger.read(self._note["trigger"])
        # The record is written after the machine, so it proves that the machine has been given its token.
        if self._record.get("token") == latest.token:
            return replace(latest, token=1) if latest.token == _UNKNOWN else latest
        if self._note.get("replaces") == self._machine:
            return Trigger.read(self._note["earlier"])
        return latest

    def _needs_another_machine(self, current: Trigger, generation: int, times: int) -> bool:
        """A node stays due until it has joined, also if an interrupted run has made its new machine."""
        if generation <= current.generation and times <= current.replace:
            return False
        if current.token == _UNKNOWN and self._record["id"] != self._machine:
            return False
        if _UNKNOWN in (current.token, self._record["token"]):
            refuse(
                self._node,
                "an earlier release has lost track of when it was replaced. Take this edit back, and run "
                "pulumi up until the preview is empty. Then it can be replaced",
            )
        return True

    async def refuse_partial_run(self) -> None:
        """Refuse a run that may replace the machine and skip its leave, its join or its volumes.

        Pulumi does not tell a program of `--target`. But each attempt changes the note, and a resource
        that a run skips answers with its old value.
        """
        if self._pending is None:
            return
        note, attempt = self._pending
        answer = await value_of(note.input)
        if not isinstance(answer, Mapping) or answer.get("attempt") != attempt:
            refuse(
                self._node,
                "it is due to be replaced, which takes a whole run, and this one skips resources, as with "
                "--target. Run a plain pulumi up, or take the edit back. "
                "To replace only some nodes, name them in replace",
            )
