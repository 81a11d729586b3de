"""A real `up` with and without checkpoints, how the state grows, and what one more worker touches."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import IPv4Address
from pathlib import Path
from typing import Any

import asyncssh

from benchmarks import idle_hosts
from benchmarks.rig import NO_CHECKPOINTS, OPERATORS, ROOT, Figure, Project, project
from rackwright_lab import access

_KEY = asyncssh.generate_private_key("ssh-ed25519").export_private_key().decode()


@contextmanager
def _hosts() -> Iterator[dict[str, Any]]:
    command = access.in_site([sys.executable, "-m", idle_hosts.__name__])
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            port, key = server.stdout.readline().split(" ", 1)
            yield {"port": port, "host_key": key.strip()}
        finally:
            server.terminate()


def _configure(stack: Project, workers: int, login: dict[str, Any]) -> None:
    names = ["control-1", *(f"general-{number + 1}" for number in range(workers))]
    hosts = {name: {"address": str(IPv4Address("127.1.0.1") + at), **login} for at, name in enumerate(names)}
    stack.configure(
        {
            "name": "idle",
            "existing_hosts": {"hosts": hosts, "cidr": "127.1.0.0/16", "ssh": {"private_key": _KEY}},
            "control_plane": {
                "allow_from": OPERATORS,
                "endpoint": {"kind": "external", "address": "127.1.0.1"},
            },
            "pools": {"general": {"count": workers}},
        }
    )
    for path, script in ("bash", idle_hosts.BASH), (".venv/bin/python", idle_hosts.PYTHON):
        stand_in = stack.folder / path
        stand_in.parent.mkdir(parents=True, exist_ok=True)
        stand_in.write_text(script)
        stand_in.chmod(0o755)
    stack.env = {"PATH": f"{stack.folder}:{access.environment()['PATH']}"}


def _state_kib(stack: Project) -> float:
    return len(stack.pulumi("stack", "export").output) / 1024


def _steps_of_others(stack: Project) -> int:
    """Any but the new worker's own counts, since a step of the pool may reach all workers."""
    steps = json.loads(stack.preview().output)["steps"]
    return sum(
        step["op"] != "same"
        and not re.search("::idle-general-51(:|$)", step["urn"])
        and (step.get("newState") or step["oldState"])["type"].startswith("command:")
        for step in steps
    )


def measure(folder: Path) -> Iterator[Figure]:
    sizes = {}
    with _hosts() as login:
        for workers in 5, 50, 500:
            with project(folder, f"quick-{workers}") as stack:
                _configure(stack, workers, login)
                yield Figure(
                    f"up of {workers} idle hosts with no checkpoints, s", stack.up(NO_CHECKPOINTS).seconds
                )
                sizes[workers] = _state_kib(stack)
                yield Figure("  state, KiB", sizes[workers])
                again = stack.preview()
                yield Figure("  preview of that state, s", again.seconds)
                yield Figure("  its memory, GiB", again.gib, below=1 if workers == 500 else None)
        early, late = (sizes[50] - sizes[5]) / 45, (sizes[500] - sizes[50]) / 450
        yield Figure(
            "state for each worker from 50 to 500, over that from 5 to 50", late / early, at_most=1.05
        )
        with project(folder, "safe-50") as stack:
            _configure(stack, 50, login)
            yield Figure("up of 50 idle hosts with checkpoints, s", stack.up().seconds)
            _configure(stack, 51, login)
            yield Figure("  steps that a 51st runs beside its own", _steps_of_others(stack), at_most=0)
            yield Figure("  up that adds it, s", stack.up().seconds)
