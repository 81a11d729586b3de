"""Running a program on the operator's machine."""

import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rackwright_controller.errors import CommandFailed, Failure


@dataclass(frozen=True)
class Outcome:
    """The exit status and the output of a program that has ended."""

    status: int
    stdout: str
    stderr: str

    def error(self, what: str) -> CommandFailed:
        """Return the error for a failed run of the command that `what` names.

        Rackwright's scripts give their own cause and advice, in `rackwright-cause:` and `rackwright-advice:`
        lines on standard error.
        """

        def reported(kind: str) -> str:
            found = re.findall(rf"^rackwright-{kind}: (.*)$", self.stderr, re.MULTILINE)
            return str(found[-1]) if found else ""

        lines = [line for line in self.stderr.splitlines() if line and not line.startswith("rackwright-")]
        detail = lines[-1][:300] if lines else reported("command") or f"it exited with {self.status}"
        return CommandFailed(
            reported("cause") or f"{what} failed: {detail.rstrip('.')}",
            reported("advice") or "Correct what the output below reports",
            status=self.status,
            stderr=self.stderr,
        )


def _ends_within(seconds: float, process: subprocess.Popen[bytes], stdin: bytes) -> bool:
    """Give a process its input and wait for it. Kill it if the time runs out, or if this step is stopped.

    The `timeout` of `subprocess` polls, which would add up to 50 ms to each of a step's many SSH calls.
    """
    waiter = threading.Thread(target=process.communicate, args=[stdin], daemon=True)
    try:
        waiter.start()
        waiter.join(seconds)
        return not waiter.is_alive()
    finally:
        process.kill()


def run_process(
    command: Sequence[str],
    what: str,
    *,
    folder: Path,
    stdin: str,
    seconds: float,
    variables: Mapping[str, str] | None = None,
) -> Outcome:
    """Run a command in `folder`, and wait up to `seconds` for it to end.

    `what` names it in error messages, and `variables` are added to its environment. Its output goes to files,
    since a shared SSH connection would hold a pipe open.
    """
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stdout,
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr,
    ):
        environment = {**os.environ, **variables} if variables else None
        try:
            process = subprocess.Popen(
                command, cwd=folder, stdin=subprocess.PIPE, stdout=stdout, stderr=stderr, env=environment
            )
        except FileNotFoundError:
            raise Failure(f"this machine has no {command[0]}", "Install it") from None
        if not _ends_within(seconds, process, stdin.encode()):
            raise Failure(f"{what} has not ended after {seconds:.0f} seconds", "Check why it hangs")
        stdout.seek(0)
        stderr.seek(0)
        return Outcome(process.returncode, stdout.read(), stderr.read())
