"""What a stack's state says of its nodes."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rackwright.config import refuse
from rackwright.roll import RECORD


@dataclass(frozen=True)
class Declared:
    nodes: Sequence[dict[str, Any]]
    """The records that `Roll` has left."""
    versions: dict[str, str]
    """By cluster."""
    sections: set[str]
    """The top-level keys of the stack's config."""


def _pulumi(stack: str | None, *arguments: str) -> Any:
    """Pulumi may ask for a passphrase, and explains its own failures."""
    command = ["pulumi", *arguments, *([f"--stack={stack}"] if stack else [])]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        raise SystemExit(2)
    return json.loads(done.stdout)


def _revealed(value: Any) -> Any:
    if isinstance(value, dict):
        return (
            _revealed(json.loads(value["plaintext"]))
            if "plaintext" in value
            else {k: _revealed(v) for k, v in value.items()}
        )
    return [_revealed(item) for item in value] if isinstance(value, list) else value


def read(stack: str | None) -> Declared:
    resources = _pulumi(stack, "stack", "export", "--show-secrets")["deployment"].get("resources") or []
    records = {
        each["urn"].split("::", 3)[3]: _revealed(each["outputs"].get("input"))
        for each in resources
        if each["type"] == "pulumi:index:Stash" and not each.get("delete")
    }
    nodes = [
        each
        for name, each in records.items()
        if name.endswith(RECORD) and isinstance(each, dict) and "access" in each
    ]
    if not nodes:
        refuse(stack or "this stack", "it has no node in service. Run pulumi up")
    return Declared(
        nodes=sorted(nodes, key=lambda each: (each["cloud"], each["group"], each["name"])),
        versions={
            name.removesuffix(":version"): each for name, each in records.items() if name.endswith(":version")
        },
        sections={key.partition(":")[2] for key in _pulumi(stack, "config", "--json")},
    )
