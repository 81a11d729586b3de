"""Running commands as root on hosts, with OpenSSH."""

import re
import shlex
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from rackwright_controller.errors import CommandFailed, Unreachable
from rackwright_controller.facts import look
from rackwright_controller.library import script
from rackwright_controller.log import Log
from rackwright_controller.process import run_process
from rackwright_controller.progress import reporting
from rackwright_controller.request import Access

AS_ROOT = """sh -c '[ "$(id -u)" = 0 ] || set -- sudo -n; exec "$@" bash -s -- $SSH_CONNECTION'"""
"""The remote command, which runs standard input in bash as root, through sudo if necessary.

The script gets the fields of SSH_CONNECTION as its arguments.
"""

_DEFAULTS = ("Host *", "BatchMode yes", "ConnectTimeout 10", "ServerAliveInterval 10", "LogLevel INFO")
# Calls in quick succession share one SSH connection, which closes by itself when it is idle.
_SHARING = ("-o", "ControlMaster=auto", "-o", "ControlPersist=10", "-o", "ControlPath=./login-%C")
_PATH = "export PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/sbin:/opt/bin"
_SSH_FAILED = 255
_ATTEMPTS = 4


class _KeyMismatch(Unreachable):
    """A host presented a key other than the pinned one, so trying again would not help."""


def _login_error(host: str, stderr: str) -> Unreachable:
    """Return the error that matches what OpenSSH printed when it failed."""
    if re.search("Host key verification failed|no matching host key", stderr):
        changed = re.search(r"^Host key for (\S+) has changed", stderr, re.MULTILINE)
        return _KeyMismatch(
            f"{changed[1] if changed else host} presented a host key other than the pinned one",
            "Check that its address leads to the right machine. "
            "If that was reinstalled, give its new host_key",
        )
    if "Permission denied" in stderr:
        return Unreachable(
            f"the login to {host} was refused",
            "Check the login user, and the private key or the keys in the SSH agent",
        )
    return Unreachable(
        f"{host} does not answer over SSH", "Check that it is running, and that allow_from holds your address"
    )


def calling(scripts: Sequence[str], function: str, *arguments: str) -> str:
    """Return the bash that loads these files of the `rackwright` package, and calls a function of them."""
    lines = [
        script("remote/scripts/runtime.sh"),
        "strict",
        "RW_WORK=$(mktemp -d)",
        "trap 'rm -rf \"$RW_WORK\"' EXIT",
        'cd "$RW_WORK" && touch secrets && exec 4>&2',
        *map(script, scripts),
        shlex.join([function, *arguments]),
    ]
    return "\n".join(lines)


def as_program(text: str) -> str:
    """Return the input for `AS_ROOT`: one compound command, so that a cut transfer runs nothing."""
    return f"{{\n{_PATH}\n{text}\n}} </dev/null\n"


class Hosts:
    """Runs commands as root on the hosts that a step can log in to.

    Several threads may use it at once.

    Commands travel on standard input, so that no argument shows in this machine's process list. If a method
    is called with `patient`, a login that fails is tried again a few times, as a busy sshd needs.
    """

    def __init__(self, folder: Path, sources: Sequence[Access], log: Log) -> None:
        """Write OpenSSH's files into a private folder. Where `sources` differ on a host, the first wins."""
        self.folder, self._log = folder, log
        pins: dict[str, str] = {}
        keys: dict[str, str] = {}
        for source in sources:
            for line in filter(None, source.known_hosts.splitlines()):
                pins.setdefault(line.split()[0], line)
            keys = source.keys | keys
        sections = "\n".join(source.ssh_config for source in sources)
        # Keys that no Host section names are from a key rotation, and are offered to every host.
        spare_key_lines = [
            f"IdentityFile ./{name}" for name in keys if f"IdentityFile ./{name}\n" not in sections
        ]
        files = {
            "ssh_config": "\n".join([sections, *_DEFAULTS, *spare_key_lines, ""]),
            "known_hosts": "".join(f"{line}\n" for line in pins.values()),
        }
        for name, text in (keys | files).items():
            (folder / name).touch(0o600)
            (folder / name).write_text(text, encoding="utf-8")
        self.names = set(re.findall(r"^Host (\S+)$", sections, re.MULTILINE))

    def run(
        self, host: str, *command: str, stdin: str = "", seconds: float = 120, patient: bool = True
    ) -> str:
        """Run a program on a host, and return what it prints. Pass secrets as `stdin`."""
        line = f"printf %s {shlex.quote(stdin)} | {shlex.join(command)}"
        return self._bash(host, line, command[0], seconds, patient)

    def call(
        self,
        host: str,
        scripts: Sequence[str],
        function: str,
        *arguments: str,
        seconds: float = 3600,
        patient: bool = True,
    ) -> str:
        """Call a shell function on a host, and return what it prints.

        `scripts` are the files to load first, as paths in the `rackwright` package.
        """
        with reporting(f"running {function} on {host}"):
            return self._bash(host, calling(scripts, function, *arguments), function, seconds, patient)

    def succeeds(
        self, host: str, scripts: Sequence[str], function: str, *arguments: str, patient: bool = True
    ) -> bool:
        """Call a shell predicate on a host, and return True if it exits with 0 and False if with 1.

        Any other outcome raises `Failure`.
        """
        try:
            self.call(host, scripts, function, *arguments, seconds=120, patient=patient)
        except CommandFailed as failed:
            if failed.status != 1:
                raise
            return False
        return True

    def answers(self, host: str, *, patient: bool = False) -> bool:
        """Whether a command can be run as root on the host."""
        return look(lambda: self.run(host, "true", patient=patient)) == ""

    def close(self) -> None:
        """Close the shared SSH connections."""
        for socket in self.folder.glob("login-*"):
            command = ["ssh", "-F", "/dev/null", "-S", f"./{socket.name}", "-O", "exit", "any"]
            subprocess.run(command, cwd=self.folder, capture_output=True)

    def _bash(self, host: str, text: str, what: str, seconds: float, patient: bool) -> str:
        """Run a bash script on a host, with retries if `patient`. `what` names it in error messages."""
        if host not in self.names:
            raise Unreachable(f"this step has no login for {host}", "Put it back in the config")
        attempts = _ATTEMPTS if patient else 1
        # The last attempt comes after the loop, so that its failure is raised.
        for pause in range(1, attempts):
            try:
                return self._attempt(host, text, what, seconds)
            except _KeyMismatch:
                raise
            except Unreachable:
                time.sleep(pause)
        return self._attempt(host, text, what, seconds)

    def _attempt(self, host: str, text: str, what: str, seconds: float) -> str:
        command = ["ssh", "-F", "ssh_config", *_SHARING, host, AS_ROOT]
        what = f"{what} on {host}"
        outcome = run_process(command, what, folder=self.folder, stdin=as_program(text), seconds=seconds)
        if outcome.status == 0:
            return outcome.stdout
        self._log.keep(outcome.stderr)
        if outcome.status == _SSH_FAILED:
            raise _login_error(host, outcome.stderr)
        if outcome.stderr.startswith("sudo:") and "password" in outcome.stderr:
            raise Unreachable(
                f"the login user of {host} cannot become root",
                "Allow it sudo without a password, or log in as root",
            )
        raise outcome.error(what)
