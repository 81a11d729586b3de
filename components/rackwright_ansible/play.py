"""Describes one run of a playbook, and turns its events into progress lines and an error."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


class Failure(Exception):
    """An error for the user, with its cause and advice on what to do."""

    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(cause)
        self.advice = advice


@dataclass(frozen=True)
class Play:
    """The arguments of one run of a playbook."""

    playbook: str
    inventory: Mapping[str, Any]
    limit: Sequence[str]
    tags: str
    extra: Mapping[str, Any]
    """Ansible's extra variables."""


class Progress:
    """Follows a run's events. It prints each task as it starts, and remembers the last one that failed."""

    def __init__(self, play: Play) -> None:
        self._playbook, self._failed = play.playbook, ""

    def note(self, event: Mapping[str, Any]) -> None:
        """Handle one event from ansible-runner or AWX."""
        data = event.get("event_data") or {}
        if event["event"] == "playbook_on_task_start":
            print(f"{self._playbook}: {data.get('task')}", flush=True)
        elif event["event"] in ("runner_on_failed", "runner_on_unreachable") and not data.get(
            "ignore_errors"
        ):
            result = data.get("res") or {}
            message = " ".join(str(result.get(key) or "") for key in ("msg", "stderr")).strip()
            self._failed = f"the task '{data.get('task')}' failed on {data.get('host')}: {message[:1000]}"

    def failure(self, status: str, output: str, place: str = "") -> Failure:
        """Return the error of a failed run: its last failed task, or else the end of its output."""
        cause = self._failed or f"it ended as {status}: {output.strip()[-1000:]}"
        return Failure(f"in {self._playbook}{place}, {cause}", "Correct that")
