"""What a host says of itself."""

import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from rackwright.remote.script import source
from rackwright.remote.step import AS_ROOT

_SECONDS = 60
_SSH = "Host *\nBatchMode yes\nConnectTimeout 10\n"


@dataclass(frozen=True)
class Live:
    login: Literal["works", "silent", "other key", "refused"]
    facts: Mapping[str, list[list[str]]] = field(default_factory=dict)
    """The lines of probe.sh, by their first word."""
    host_key: str = ""
    """The one that it has now, if that is another."""

    def one(self, name: str) -> str:
        return " ".join(self.facts.get(name, [[]])[0])


def _ssh(folder: Path, host: str, script: str, *options: str) -> tuple[int, str, str]:
    command = ["ssh", "-F", "ssh_config", *options, host, AS_ROOT]
    try:
        done = subprocess.run(
            command,
            input=script,
            cwd=folder,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return 255, "", ""
    return done.returncode, done.stdout, done.stderr


def _offered_key(folder: Path, host: str) -> str:
    """With no way to log in, so that a stranger learns nothing."""
    noting = (
        "StrictHostKeyChecking=accept-new",
        "UserKnownHostsFile=./offered",
        "PreferredAuthentications=none",
    )
    (folder / "offered").touch()
    _ssh(folder, host, "", *(f"-o{each}" for each in (*noting, "HostKeyAlgorithms=ssh-ed25519")))
    return " ".join((folder / "offered").read_text(encoding="utf-8").split()[1:3])


def probe(node: Mapping[str, Any]) -> Live:
    script = "".join(map(source, ["status/probe.sh", *node.get("probe", ())]))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in node["access"].items():
            (folder / file).touch(0o600)
            (folder / file).write_text(text + _SSH * (file == "ssh_config"), encoding="utf-8")
        _, output, errors = _ssh(folder, node["name"], f"{{\n{script}probe_host\n}} </dev/null\n")
        if f"Host key for {node['name']} has changed" in errors:
            return Live("other key", host_key=_offered_key(folder, node["name"]))
    facts: dict[str, list[list[str]]] = {}
    for first, *rest in filter(None, map(str.split, output.splitlines())):
        facts.setdefault(first, []).append(rest)
    if "claim" in facts:
        return Live("works", facts)
    return Live("refused" if "Permission denied" in errors or "sudo:" in errors else "silent")
