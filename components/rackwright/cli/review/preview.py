"""Runs `pulumi preview --json`, and parses its report."""

import json
import os
import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from rackwright.remote.meaning import LOG_PREFIX, REVIEW_VARIABLE, RISKS_PREFIX, Meaning, Risk
from rackwright.state.previous import types_in

_CLOUD = "rackwright:clouds:"
_ORDER = ("same", "update", "create", "delete", "replace")
"""The operations that count. If a resource has several steps, the operation that is latest here wins."""
# One half of a replacement appears alone if an earlier run failed after doing the other half.
_HALVES = {"create-replacement": "create", "delete-replaced": "delete"}


@dataclass(frozen=True)
class Change:
    """What a preview would do to one resource."""

    urn: str
    op: str
    """The operation: `same`, `update`, `create`, `delete` or `replace`."""
    old: Mapping[str, Any]
    """The resource's state before the change, or an empty mapping if the preview reports none."""
    new: Mapping[str, Any]
    """The resource's state after the change, or an empty mapping if the preview reports none."""

    @property
    def state(self) -> Mapping[str, Any]:
        """The new state if there is one, and otherwise the old state."""
        return self.new or self.old

    @property
    def type(self) -> str:
        return str(self.state["type"])

    @property
    def kind(self) -> str:
        """The last part of the type token, such as `Instance` or `WorkerPool`."""
        return self.type.rpartition(":")[2]

    @property
    def name(self) -> str:
        return self.urn.split("::", 3)[3]

    @property
    def inputs(self) -> Mapping[str, Any]:
        """The resource's inputs, in which Pulumi has hidden the secrets."""
        return self.state.get("inputs") or {}

    @property
    def is_cloud(self) -> bool:
        return self.type.startswith(_CLOUD)


def _renamed_component(urn: str) -> Change | None:
    """Return one of Rackwright's components that the preview knows only under the URN of its alias."""
    kind = types_in(urn)[-1] if re.fullmatch(".+::.+::.+::.+", urn) else ""
    return Change(urn, "same", {"type": kind}, {}) if kind.startswith("rackwright:") else None


def _read_meanings(messages: Iterable[str]) -> tuple[dict[tuple[str, str], Meaning], bool]:
    """Return the meanings that steps have logged, by type and name, and whether any may have been lost.

    The engine replaces the text of each config secret with `[secret]`, wherever in a message it occurs.
    """
    logged: dict[tuple[str, str], set[Meaning]] = {}
    is_garbled = False
    for message in messages:
        _, prefix, text = message.partition(LOG_PREFIX)
        if not prefix:
            continue
        try:
            entry = json.loads(text)
            logged.setdefault((entry["type"], entry["name"]), set()).add(Meaning(**entry["meaning"]))
            is_garbled |= "[secret]" in entry["type"] + entry["name"]
        except (KeyError, TypeError, ValueError):
            is_garbled = True
    # Steps under different parents can have one type and name. Their meanings cannot be told apart.
    meanings = {step: next(iter(found)) for step, found in logged.items() if len(found) == 1}
    # If there are none, the prefix was garbled, or the program uses a release that does not log them.
    return meanings, is_garbled or len(meanings) < len(logged) or not meanings


def _read_risks(messages: Iterable[str]) -> dict[tuple[str, str], list[Risk]]:
    """Return the risks that resources have logged, by type and name. A line that is garbled is left out."""
    found = {}
    for message in messages:
        with suppress(KeyError, TypeError, ValueError):
            entry = json.loads(message.partition(RISKS_PREFIX)[2])
            found[entry["type"], entry["name"]] = [Risk(**each) for each in entry["risks"]]
    return found


@dataclass(frozen=True)
class Preview:
    """The result of `pulumi preview`: the changes and warnings, or the reason why it failed."""

    changes: Mapping[str, Change] = field(default_factory=dict)
    """The change to each resource by its URN, including the resources that stay the same."""
    warnings: tuple[str, ...] = ()
    failure: str | None = None
    """The error message if the preview failed, and otherwise None."""
    meanings: Mapping[tuple[str, str], Meaning] = field(default_factory=dict)
    """The meanings of the steps that the program declares, by type token and name."""
    has_lost_meanings: bool = False
    """Whether a step that is not in `meanings` may have a meaning nevertheless."""
    risks: Mapping[tuple[str, str], Sequence[Risk]] = field(default_factory=dict)
    """The risks that the program has found, by the type token and name of their resource."""

    @classmethod
    def run(cls, stack: str | None, *, with_meanings: bool = False, options: Sequence[str] = ()) -> Self:
        """Preview a stack of the project in the current folder. None means the selected stack.

        Checkpoints are turned off, because Pulumi would write one for each resource and a preview needs none.
        `with_meanings` makes the program's steps log their meanings. `options` are further ones for Pulumi.
        """
        variables = {"PULUMI_SKIP_CHECKPOINTS": "true", REVIEW_VARIABLE: "1" if with_meanings else ""}
        command = ["pulumi", "preview", "--json", "--show-sames", "--non-interactive", "--color=never"]
        try:
            done = subprocess.run(
                [*command, *options, *([f"--stack={stack}"] if stack else [])],
                env=os.environ | variables,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            return cls(failure=f"Cannot run pulumi: {error.strerror}")
        return cls.of(done.returncode, done.stdout, done.stderr)

    @classmethod
    def of(cls, status: int, output: str, errors: str) -> Self:
        """Parse the exit status, stdout and stderr of `pulumi preview --json`."""
        try:
            report = json.loads(output)
        except ValueError:
            return cls(failure=errors.strip() or f"pulumi exited with {status}, and gave no report")

        def messages(severity: str) -> tuple[str, ...]:
            found = (each for each in report.get("diagnostics", ()) if each.get("severity") == severity)
            return tuple(
                dict.fromkeys(each.get("message", "").strip().removeprefix(f"{severity}: ") for each in found)
            )

        if status:
            # What a program prints may contain secrets or anything else, so only errors are passed on.
            return cls(
                failure="\n".join(messages("error")) or errors.strip() or f"pulumi exited with {status}"
            )
        changes: dict[str, Change] = {}
        for step in report.get("steps", ()):
            op, urn = _HALVES.get(step["op"], step["op"]), step["urn"]
            if op in _ORDER and (urn not in changes or _ORDER.index(op) > _ORDER.index(changes[urn].op)):
                changes[urn] = Change(urn, op, step.get("oldState") or {}, step.get("newState") or {})
        meanings, has_lost_meanings = _read_meanings(messages("info"))
        return cls(
            changes,
            messages("warning"),
            meanings=meanings,
            has_lost_meanings=has_lost_meanings,
            risks=_read_risks(messages("info")),
        )

    def component_of(self, change: Change) -> Change | None:
        """Return the nearest component among a resource's ancestors, or None if there is none."""
        urn = change.state.get("parent", "")
        parent = self.changes.get(urn) or _renamed_component(urn)
        if parent is None or parent.type == "pulumi:pulumi:Stack":
            return None
        return self.component_of(parent) if parent.state.get("custom") else parent

    @cached_property
    def _clouds(self) -> list[str]:
        return [each.name for each in self.changes.values() if each.is_cloud]

    def short(self, name: str) -> str:
        """Return a resource's name without its cloud's prefix. With several clouds, the prefix stays."""
        return name.removeprefix(f"{self._clouds[0]}-") if len(self._clouds) == 1 else name
