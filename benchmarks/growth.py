"""Plain `pulumi up` of many workers on idle hosts, and the state that it leaves."""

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
from benchmarks.rig import BASELINE, NO_CHECKPOINTS, OPERATORS, ROOT, Figure, Project, project, search_path
from rackwright_lab import access

_KEY = asyncssh.generate_private_key("ssh-ed25519").export_private_key().decode()


@contextmanager
def _server() -> Iterator[dict[str, Any]]:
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
            "kubeadm": {"pod_cidr": "10.128.0.0/14"},  # The default has room for 256 nodes.
        }
    )
    for path, script in ("bash", idle_hosts.BASH), (".venv/bin/python", idle_hosts.PYTHON):
        stand_in = stack.folder / path
        stand_in.parent.mkdir(parents=True, exist_ok=True)
        stand_in.write_text(script)
        stand_in.chmod(0o755)
    stack.env["PATH"] = f"{stack.folder}:{search_path()}"


def _steps_of_others(stack: Project, new_worker: str) -> int:
    """Count the steps that a preview would run besides a new worker's own.

    Its pool's `:arrivals` counts as its own. That logs in only to hosts which the same run removes.
    """
    steps = json.loads(stack.pulumi("preview", "--json", env=NO_CHECKPOINTS).output)["steps"]
    return sum(
        step["op"] != "same"
        and not re.search(f"::idle-({new_worker}(:|$)|general:arrivals$)", step["urn"])
        and (step.get("newState") or step["oldState"])["type"].startswith("command:")
        for step in steps
    )


def measure_up(folder: Path) -> Iterator[Figure]:
    """Create 50 workers and add one, with the baseline and with the present code."""
    seconds = {}
    with _server() as login:
        for commit in BASELINE, None:
            label = commit or "now"
            with project(folder, f"up-{label}", commit=commit) as stack:
                _configure(stack, 50, login)
                creating, size = stack.pulumi("up", "--yes").seconds, stack.state_kib()
                yield Figure(f"{label}: up of 50 workers, s", creating)
                _configure(stack, 51, login)
                if not commit:
                    others = _steps_of_others(stack, "general-51")
                    yield Figure("  steps that a 51st runs beside its own", others, at_most=0)
                adding = stack.pulumi("up", "--yes").seconds
                yield Figure("  up that adds a 51st, s", adding)
                added = Figure("  state that it adds, KiB", stack.state_kib() - size)
                yield added if commit else Figure(added.name, added.value, at_most=50)
                seconds[commit] = creating, adding
    for what, before, now in zip(("up of 50", "adding one"), seconds[BASELINE], seconds[None], strict=True):
        yield Figure(f"{what}, times as fast as {BASELINE}", before / now, at_least=3)


def measure_large(folder: Path) -> Iterator[Figure]:
    """Create 200 workers, and preview against their state."""
    with _server() as login, project(folder, "up-200") as stack:
        _configure(stack, 200, login)
        for what, command in ("up of 200 workers", ("up", "--yes")), ("preview of that", ("preview",)):
            done = stack.pulumi(*command, weigh=True)
            yield Figure(f"{what}, s", done.seconds)
            yield Figure("  memory, GiB", done.gib)


def measure_largest(folder: Path) -> Iterator[Figure]:
    """Preview against the state of 500 workers."""
    with _server() as login, project(folder, "state-500") as stack:
        _configure(stack, 500, login)
        stack.set_up()
        yield Figure("state of 500 workers, for each, KiB", stack.state_kib() / 500, at_most=50)
        done = stack.pulumi("preview", env=NO_CHECKPOINTS, weigh=True)
        yield Figure("  preview of that with no checkpoints, s", done.seconds)
        yield Figure("  memory, GiB", done.gib, below=1)
