"""The operator's own SSH login to a control node, with their ssh_config, agent and known hosts."""

from collections.abc import Sequence
from pathlib import Path

from rackwright_controller.adoption.inspection import SCRIPTS
from rackwright_controller.process import run_process
from rackwright_controller.ssh import AS_ROOT, as_program, calling

_SECONDS = 900


class Login:
    """Runs ssh for a destination such as `admin@control-1`, with these of its options."""

    def __init__(self, destination: str, options: Sequence[str]) -> None:
        self._ssh, self._destination = ["ssh", *options], destination
        chosen = dict(line.partition(" ")[::2] for line in self._run("-G", "--", destination).splitlines())
        self.user, self.port = chosen["user"], int(chosen["port"])

    def _run(self, *arguments: str, stdin: str = "") -> str:
        what = f"ssh {self._destination}"
        outcome = run_process([*self._ssh, *arguments], what, folder=Path(), stdin=stdin, seconds=_SECONDS)
        if outcome.status:
            raise outcome.error(what)
        return outcome.stdout

    def ask(self, function: str, *arguments: str) -> str:
        """Call a function of inspect.sh as root, and return what it prints."""
        program = as_program(calling(SCRIPTS, function, *arguments))
        return self._run("--", self._destination, AS_ROOT, stdin=program)
