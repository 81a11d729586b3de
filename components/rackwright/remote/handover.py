"""Files that the running program hands to the steps of its run.

A step that was dropped from the program keeps the keys and addresses that it had stored. It finds the
current ones in a private folder, which goes when the run ends, however that happens.
"""

import asyncio
import subprocess
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pulumi
from pulumi import Input, Output, Resource

from rackwright._engine.run import per_run
from rackwright.config import refuse
from rackwright.model.outputs import gather
from rackwright.remote import openssh
from rackwright.remote.host import Host
from rackwright.state.history import first_value
from rackwright.state.previous import previous_state
from rackwright_controller.handover import handover_folder, is_private


def _janitors() -> dict[Path, asyncio.Task[bool]]:
    """Make a run's table of its folders, each with the task whose end removes it."""
    return {}


def _remove_when_run_ends(folder: Path) -> None:
    """Start a process that removes the folder when its input closes, as it does if this process is killed.

    A process that runs programs inline lives on. Pulumi cancels a program's tasks at the end of its run.
    """
    janitor = subprocess.Popen(
        ["sh", "-c", 'cat; rm -rf "$0"', folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )

    until_run_ends = asyncio.ensure_future(asyncio.Event().wait())
    until_run_ends.add_done_callback(lambda _: janitor.communicate())
    per_run(_janitors)[folder] = until_run_ends


def hand_over(key: str, files: Mapping[str, str]) -> None:
    """Leave files for the steps of this run. A first run has nothing stale, and a preview runs no step."""
    if pulumi.runtime.is_dry_run() or not previous_state():
        return
    folder = handover_folder(key)
    folder.mkdir(0o700, exist_ok=True)
    if not is_private(folder):
        refuse("TMPDIR", f"{folder} is not private to you. Remove it, or use another TMPDIR")
    if folder not in per_run(_janitors):
        for stale in folder.iterdir():  # of a run that ended with its machine
            stale.unlink()
        _remove_when_run_ends(folder)
    for name, text in files.items():
        (folder / ".new").write_text(text, encoding="utf-8")
        (folder / ".new").replace(folder / name)


class Handover:
    """For the steps of one cloud. The controller and ssh.sh read it."""

    key: Output[str]
    """It resolves once the private keys are there."""

    def __init__(self, name: str, parent: Resource, private_keys: Input[Sequence[str]]) -> None:
        def write(known: Sequence[Sequence[str]]) -> str:
            key = str(known[0][0])
            hand_over(key, {f"{number}.key": text for number, text in enumerate(known[1])})
            return key

        self._id = first_value(f"{name}:handover", uuid.uuid4().hex, parent)
        self.key = gather([[self._id], private_keys]).apply(write)

    def add(self, files: Mapping[str, Input[str]], after: Input[object] = None) -> Output[None]:
        return gather([self._id, files, after]).apply(lambda known: hand_over(known[0], known[1]))

    def publish(self, host: Host, after: Input[object] = None) -> Output[None]:
        files: dict[str, Input[str]] = {}
        for hop in host.hops:
            files[f"{hop.name}.config"] = openssh.section(replace(hop, private_key=None))
            files[f"{hop.name}.known"] = openssh.known_hosts([replace(hop, via=None)])
            if hop.private_key is not None and hop.key_file != Host.key_file:
                files[f"{hop.key_file}.key"] = hop.private_key
        return self.add(files, after)
