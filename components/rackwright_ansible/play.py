"""One run of a playbook, and what its events say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


class Failure(Exception):
    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(cause)
        self.advice = advice


@dataclass(frozen=True)
class Play:
    playbook: str
    inventory: Mapping[str, Any]
    limit: Sequence[str]
    tags: str
    extra: Mapping[str, Any]


class Progress:
    def __init__(self, play: Play) -> None:
        self._playbook, self._failed = play.playbook, ""

    def note(self, event: Mapping[str, Any]) -> None:
        data = event.get("event_data") or {}
        if event["event"] == "playbook_on_task_start":
            print(f"{self._playbook}: {data.get('task')}", flush=True)
        elif event["event"] in ("runner_on_failed", "runner_on_unreachable") and not data.get(
            "ignore_errors"
        ):
            result = data.get("res") or {}
            said = " ".join(str(result.get(key) or "") for key in ("msg", "stderr")).strip()
            self._failed = f"the task '{data.get('task')}' failed on {data.get('host')}: {said[:1000]}"

    def failure(self, status: str, output: str, place: str = "") -> Failure:
        cause = self._failed or f"it ended as {status}: {output.strip()[-1000:]}"
        return Failure(f"in {self._playbook}{place}, {cause}", "Correct that")
