"""`rackwright ssh-config`: saves a stack's files for OpenSSH, so that they work from any folder."""

import json
import re
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path


def save(outputs: Mapping[str, str], folder: Path) -> Path:
    """Write a stack's outputs for OpenSSH into a folder, with absolute paths. Return the config file."""
    folder = folder.expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # OpenSSH expands % in these paths.
    absolute = str(folder).replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    config = re.sub(
        r"(?<=File )\./(\S+)$",
        lambda file: f'"{absolute}/{file[1]}"',
        outputs["ssh_config"],
        flags=re.MULTILINE,
    )
    files = {
        "ssh_config": config,
        "known_hosts": outputs["known_hosts"],
        "ssh_key": outputs.get("ssh_private_key"),
    }
    for name, text in files.items():
        if text:
            (folder / name).touch(0o600)
            (folder / name).chmod(0o600)
            (folder / name).write_text(text, encoding="utf-8")
    return folder / "ssh_config"


def ssh_config(stack: str | None, folder: Path) -> None:
    """Save the files of a stack of the project in the current folder, and say how to use them."""
    command = [
        "pulumi",
        "stack",
        "output",
        "--json",
        "--show-secrets",
        *([f"--stack={stack}"] if stack else []),
    ]
    done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8")
    if done.returncode:
        raise SystemExit(done.returncode)
    outputs = json.loads(done.stdout)
    if not outputs.keys() >= {"ssh_config", "known_hosts"}:
        raise SystemExit(
            "rackwright: the stack has no outputs ssh_config and known_hosts. Run pulumi up first"
        )
    print(f"Log in with: ssh -F {shlex.quote(str(save(outputs, folder)))} NODE")
