"""Hosts of the lab that have booted, and on which nothing has been installed."""

import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchmarks.rig import run
from rackwright_lab import access, control, metal

Hosts = dict[str, dict[str, str]]

BASTION = "gate"
"""If there is a host of this name, the others are reached through it."""


def await_output(host: str, script: str, expected: str) -> None:
    """Wait until a script prints the expected text on a host."""
    deadline, command = time.monotonic() + 300, access.on_host(host, ["bash", "-c", script])
    while subprocess.run(command, capture_output=True, text=True).stdout.strip() != expected:
        if time.monotonic() > deadline:
            raise SystemExit(f"`{script}` on {host} does not print {expected}.")
        time.sleep(0.2)


@contextmanager
def fresh_hosts(names: Sequence[str], folder: Path, image: str = "") -> Iterator[Hosts]:
    """Boot hosts, and yield their inventory. `folder` gets an `ssh_config` for them, and its `key`."""
    hosts: Hosts = {}
    if not (folder / "key").exists():
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "key")
    try:
        for name in names:
            hosts[name] = metal.add(name, folder / "key.pub", image)
        for name in names:
            await_output(name, "test -e /run/cloud-init/result.json && systemctl is-active ssh", "active")
        (folder / "known_hosts").write_text(
            "".join(f"{h['address']} {h['host_key']}\n" for h in hosts.values())
        )
        options = "User root", "IdentityFile key", "UserKnownHostsFile known_hosts", "BatchMode yes"
        sharing = "ControlMaster auto", "ControlPersist 30", f"ControlPath {time.monotonic_ns()}-%n"
        sections = [f"Host {name}\nHostName {each['address']}" for name, each in hosts.items()]
        jump = [f"Host * !{BASTION}", f"ProxyJump {BASTION}"] if BASTION in hosts else []
        (folder / "ssh_config").write_text("\n".join([*options, *sharing, *sections, *jump]))
        yield hosts
    finally:
        for name in hosts:
            control.call("remove_host", name=name)
