"""Passes files from the running Pulumi program to the steps of the same run.

A step that was dropped from the program runs with the keys and addresses that it had stored, which may be out
of date. It finds the current ones in the handover folder: a private folder under TMPDIR, which is removed
when the run ends, however that happens.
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
from rackwright.state.history import first_value, plain_digest
from rackwright.state.previous import previous_state
from rackwright_controller.handover import handover_folder, is_private


def _janitors() -> dict[Path, asyncio.Task[bool]]:
    """Create a run's table of handover folders, each with the task that removes the folder when it ends."""
    return {}


def _remove_when_run_ends(folder: Path) -> None:
    """Start a process that removes the folder when its standard input closes, even if this process is killed.

    With the Automation API, this process outlives the run. Pulumi cancels a program's asyncio tasks at the
    end of its run, so a task that waits forever closes the input then.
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


def _open_folder(key: str) -> Path:
    """Return the private folder with the id `key`, which lasts until the run ends."""
    folder = handover_folder(key)
    folder.mkdir(0o700, exist_ok=True)
    if not is_private(folder):
        refuse("TMPDIR", f"{folder} is not private to you. Remove it, or use another TMPDIR")
    if folder not in per_run(_janitors):
        for stale in folder.iterdir():  # left by a run whose machine crashed or was switched off
            stale.unlink()
        _remove_when_run_ends(folder)
    return folder


def stage(key: str, step: str, text: str) -> Path:
    """Write a step's input to a file beside the handover folder with the id `key`, and return its path.

    A preview runs no step, and writes nothing.
    """
    key, name = f"{key}-steps", plain_digest(step)
    if not pulumi.runtime.is_dry_run():
        (_open_folder(key) / name).write_text(text, encoding="utf-8")
    return handover_folder(key).absolute() / name


def hand_over(key: str, files: Mapping[str, str]) -> None:
    """Write files, by name, into the handover folder with the id `key`.

    This does nothing in a preview, which runs no step, or in a first run, where no step has stale values.
    """
    if pulumi.runtime.is_dry_run() or not previous_state():
        return
    folder = _open_folder(key)
    for name, text in files.items():
        (folder / ".new").write_text(text, encoding="utf-8")
        (folder / ".new").replace(folder / name)


class Handover:
    """The handover folder of one cloud, which the controller and ssh.sh read.

    `private_keys` are the cloud's current and recent SSH keys, which are always handed over.
    """

    key: Output[str]
    """The id of the folder. It resolves once the private keys have been written there."""

    def __init__(self, name: str, parent: Resource, private_keys: Input[Sequence[str]]) -> None:
        def write(known: Sequence[Sequence[str]]) -> str:
            key = str(known[0][0])
            hand_over(key, {f"{number}.key": text for number, text in enumerate(known[1])})
            return key

        self._id = first_value(f"{name}:handover", uuid.uuid4().hex, parent)
        self.key = gather([[self._id], private_keys]).apply(write)

    def add(self, files: Mapping[str, Input[str]], after: Input[object] = None) -> Output[None]:
        """Write files, by name, once they and `after` have resolved.

        The result resolves when they are written.
        """
        return gather([self._id, files, after]).apply(lambda known: hand_over(known[0], known[1]))

    def publish(self, host: Host, after: Input[object] = None) -> Output[None]:
        """Write the `ssh_config` section and the host key of a host and of its jump host, as `add` does.

        A private key other than the cloud's, such as a jump host's own, is written too.
        """
        files: dict[str, Input[str]] = {}
        for hop in host.hops:
            files[f"{hop.name}.config"] = openssh.section(replace(hop, private_key=None))
            files[f"{hop.name}.known"] = openssh.known_hosts([replace(hop, via=None)])
            if hop.private_key is not None and hop.key_file != Host.key_file:
                files[f"{hop.key_file}.key"] = hop.private_key
        return self.add(files, after)
