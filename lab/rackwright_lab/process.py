"""Running programs and waiting for conditions."""

import shlex
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from rackwright_lab.errors import LabError


def run(
    *command: str | Path,
    stdin: str = "",
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> str:
    """Run a program and return its standard output. If it fails, raise `LabError` with its last lines."""
    done = subprocess.run(
        command, input=stdin, cwd=cwd, env=env, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        said = tail(done.stdout) + "\n" + tail(done.stderr)
        raise LabError(f"`{shlex.join(map(str, command))}` exited with {done.returncode}:\n{said.strip()}")
    return done.stdout


def tail(text: str) -> str:
    return "\n".join(text.splitlines()[-25:])


def wait_for(condition: Callable[[], object], what: str, seconds: float) -> None:
    """Poll until `condition` holds, or raise `LabError` after `seconds`."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise LabError(f"Waited {seconds:g} s in vain for {what}.")
        time.sleep(0.1)
