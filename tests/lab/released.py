"""States that real runs have left, each with its config. `RECORD_STATES=1` makes the tests add today's."""

import json
import lzma
import os
from importlib.metadata import version
from pathlib import Path

import yaml

from rackwright_lab import control, requirements
from tests.lab.harness import Stack

FOLDER = Path(__file__).parents[1] / "released"


def _inlined(value):
    if isinstance(value, dict):
        if list(value) == ["file"]:
            return Path(value["file"]).read_text()
        return {key: _inlined(item) for key, item in value.items()}
    return list(map(_inlined, value)) if isinstance(value, list) else value


def record(stack, name, release=None):
    """A release's record is never written anew. Its secrets are those of a lab that has ended."""
    file = FOLDER / f"{name}-{release or version('rackwright')}.json.xz"
    if not os.environ.get("RECORD_STATES") or file.exists():
        return
    state = json.loads(stack.pulumi("stack", "export", "--show-secrets"))
    for resource in state["deployment"]["resources"]:
        for place_in_source in "sourcePosition", "stackTrace":
            resource.pop(place_in_source, None)
    settings = _inlined(yaml.safe_load(stack.file.read_text()))
    file.write_bytes(
        lzma.compress(json.dumps({"stack": stack.name, "settings": settings, "state": state}).encode())
    )


def restored(file, folder, with_state=True):
    """For previews alone, since its machines are gone. Its backend is its own."""
    kept = json.loads(lzma.decompress(file.read_bytes()))
    stack = Stack(folder, kept["stack"], None, {"PULUMI_BACKEND_URL": f"file://{folder}"})
    stack.file.write_text(yaml.safe_dump(kept["settings"]))
    zones = requirements.of_stack(stack.file).zones
    control.call("provide", requirements=requirements.Requirements(zones=zones))
    if with_state:
        stack.pulumi("stack", "import", input=json.dumps(kept["state"]))
    return stack
