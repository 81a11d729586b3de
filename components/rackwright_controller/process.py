"""Running a program on the operator's machine."""

import os
import re
import subprocess
import tempfile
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
        try:
            ended = subprocess.run(
                command,
                cwd=folder,
                input=stdin.encode(),
                stdout=stdout,
                stderr=stderr,
                timeout=seconds,
                env={**os.environ, **variables} if variables else None,
            )
        except subprocess.TimeoutExpired:
            raise Failure(f"{what} has not ended after {seconds:.0f} seconds", "Check why it hangs") from None
        except FileNotFoundError:
            raise Failure(f"this machine has no {command[0]}", "Install it") from None
        stdout.seek(0)
        stderr.seek(0)
        return Outcome(ended.returncode, stdout.read(), stderr.read())
