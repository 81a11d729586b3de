#!/usr/bin/python3
"""Applies states on minions, and names what failed. It runs on the master, as rackwright-salt-apply."""

from __future__ import annotations

import argparse
import fcntl
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_PING_TIMEOUT_SECONDS = 120


def _salt(minions: list[str], seconds: int, *call: str) -> dict[str, Any]:
    """Run a Salt function on minions with a timeout in seconds, and return the answers by minion."""
    command = ["salt", "--out=json", "--static", f"--timeout={seconds}", "--list", ",".join(minions), *call]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(printed) if printed.startswith("{") else {}


def _unresponsive(minions: list[str]) -> list[str]:
    """Ping the minions until all answer or time runs out, and return those that have not answered.

    A minion needs a moment to reconnect to a master that has restarted.
    """
    deadline = time.monotonic() + _PING_TIMEOUT_SECONDS
    while minions and time.monotonic() < deadline:
        answers = _salt(minions, 2, "test.ping")
        minions = [minion for minion in minions if answers.get(minion) is not True]
    return minions


def failures(answer: Any) -> Iterator[str]:
    """Yield a message for each failed state in one minion's answer, in the order in which they ran.

    A run that could not start answers with text, or a list of texts, instead of results.
    """
    if not isinstance(answer, dict):
        yield " ".join(map(str, answer)) if isinstance(answer, list) else str(answer or "no answer")
        return
    failed = {key: state for key, state in answer.items() if state["result"] is False}
    for key, state in sorted(failed.items(), key=lambda item: item[1].get("__run_num__", 0)):
        # A minion that the top file leaves out has nothing to do, which is no failure.
        if not key.startswith("no_|-states_"):
            yield f"{key.split('_|-')[1]} in {state.get('__sls__')}: {state['comment']}"


def _stop(cause: str, advice: str) -> None:
    """Exit with an error, in the form from which a step reads its cause and advice."""
    sys.exit(f"rackwright-cause: {' '.join(cause.split())[:1000]}\nrackwright-advice: {advice}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ping", action="store_true", help="only wait until they answer")
    parser.add_argument("--state", help="by default the highstate")
    parser.add_argument("minions", nargs="+")
    given = parser.parse_args()
    with Path("/run/rackwright-salt.lock").open("w") as lock:
        if not given.ping:
            # `apply_roles` in roles.sh takes this lock to restart the master, so it waits for this run.
            fcntl.flock(lock, fcntl.LOCK_SH)
        if silent := _unresponsive(given.minions):
            _stop(
                f"the master gets no answer from {', '.join(silent)}",
                "Check that salt-minion runs there and reaches ports 4505 and 4506 of the master",
            )
        if given.ping:
            return
        answers = _salt(given.minions, 60, "state.apply", *filter(None, [given.state]), "queue=True")
    failed = [f"{minion}: {each}" for minion in given.minions for each in failures(answers.get(minion))]
    if failed:
        print(*failed, sep="\n", flush=True)
        more = f" (and {len(failed) - 1} more)" if len(failed) > 1 else ""
        _stop(f"a state failed on {failed[0]}{more}", "Correct the state, or what it found")


if __name__ == "__main__":
    main()
