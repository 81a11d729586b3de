"""Starts background programs. They end with the lab's first process, so nothing needs to track them."""

import socket
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path

from rackwright_lab.addresses import SERVICES
from rackwright_lab.errors import LabError
from rackwright_lab.paths import LOGS
from rackwright_lab.process import tail, wait_for


def start(log: str, *command: str | Path, env: Mapping[str, str] | None = None) -> subprocess.Popen[bytes]:
    """Start a program in the background, appending its output to the log with the name `log`."""
    with (LOGS / f"{log}.log").open("ab") as file:
        return subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, env=env, start_new_session=True
        )


def wait_until_ready(log: str, process: subprocess.Popen[bytes], ready: Callable[[], bool]) -> None:
    """Wait until `ready` holds. If the program exits first, raise `LabError` with the end of its log."""
    wait_for(lambda: process.poll() is not None or ready(), f"{log} to start", 300)
    if process.returncode is not None:
        raise LabError(f"{log} did not start:\n{tail((LOGS / f'{log}.log').read_text(errors='replace'))}")


def listens(port: int) -> bool:
    """Return whether a TCP port on the lab's service address accepts connections."""
    with socket.socket() as probe:
        return probe.connect_ex((SERVICES, port)) == 0
