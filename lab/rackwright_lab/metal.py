"""Boots hosts outside OpenStack, for stacks that use `ExistingHosts`."""

from pathlib import Path

import asyncssh
import yaml

from rackwright_lab import control


def add(name: str, public_key: Path, image: str = "") -> dict[str, str]:
    """Boot a host that accepts `public_key` for root and debian, and return its inventory entry."""
    key = asyncssh.generate_private_key("ssh-ed25519")
    host_key = key.export_public_key().decode().strip()
    config = {
        "disable_root": False,
        "ssh_authorized_keys": public_key.read_text().splitlines(),
        "ssh_keys": {"ed25519_private": key.export_private_key().decode(), "ed25519_public": host_key},
    }
    user_data = "#cloud-config\n" + yaml.safe_dump(config)
    return {
        "address": control.call("add_host", name=name, user_data=user_data.encode(), image=image),
        "host_key": host_key,
    }
