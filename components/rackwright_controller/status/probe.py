"""Probes one node over SSH for `rackwright status`."""

import re
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from rackwright_controller.errors import Failure
from rackwright_controller.facts import look
from rackwright_controller.log import Log
from rackwright_controller.process import run_process
from rackwright_controller.request import Access
from rackwright_controller.ssh import Hosts
from rackwright_controller.status.host import HostProbe
from rackwright_controller.status.kubernetes import KubeadmProbe, KubesprayProbe
from rackwright_controller.status.model import CONTROL, Node, Observation
from rackwright_controller.status.replies import Replies, script
from rackwright_controller.status.swarm import SwarmProbe

PROBES: dict[str, Callable[[Node], HostProbe]] = {
    "kubeadm": lambda node: KubeadmProbe(is_control=node.role == CONTROL),
    "kubespray": lambda node: KubesprayProbe(is_control=node.role == CONTROL, prefix=f"{node.cloud}-"),
    "swarm": lambda node: SwarmProbe(is_control=node.role == CONTROL),
}
"""Makes a node's built-in probe, by the kind that the node's record in the state names."""


def observe(
    name: str, access: Access, probe: HostProbe, more: Mapping[str, str] | None = None
) -> Observation:
    """Log in to a node once, and return what the probe finds, or why there was no login.

    `more` holds further commands to run, by name.
    """
    log, commands = Log(), {**probe.commands(), **(more or {})}
    seconds = probe.seconds * (len(commands) + 1)
    with tempfile.TemporaryDirectory() as folder:
        hosts = Hosts(Path(folder), [access], log)
        try:
            output = hosts.run(
                name, "bash", stdin=script(commands, probe.seconds), seconds=seconds, patient=False
            )
        except Failure as failure:
            return _without_login(name, hosts.folder, [failure.cause, *log.tail()])
        finally:
            hosts.close()
    replies = Replies(output)
    return replace(probe.read(replies), replies=replies)


def _without_login(name: str, folder: Path, errors: list[str]) -> Observation:
    """Return the observation for a failed login, classified by what OpenSSH has printed."""
    text = "\n".join(errors)
    if f"Host key for {name} has changed" in text:
        return Observation("other key", offered_key=_offered_key(name, folder))
    # After a failure on the jump host, the last line says only that the connection has closed.
    last = [line.strip() for line in errors if "UNKNOWN port" not in line][-1]
    is_refused = re.search("Permission denied|^sudo:", text, re.MULTILINE)
    return Observation("refused" if is_refused else "silent", ssh_error=last)


def _offered_key(name: str, folder: Path) -> str:
    """Fetch the host key that the node's address offers.

    No credentials are sent, so an impostor learns nothing.
    """
    options = (
        "StrictHostKeyChecking=accept-new",
        "UserKnownHostsFile=./offered",
        "PreferredAuthentications=none",
        "HostKeyAlgorithms=ssh-ed25519",
    )
    (folder / "offered").touch()
    command = ["ssh", "-F", "ssh_config", *(f"-o{each}" for each in options), name, "true"]
    look(lambda: run_process(command, "ssh", folder=folder, stdin="", seconds=60))
    return " ".join((folder / "offered").read_text(encoding="utf-8").split()[1:3])
