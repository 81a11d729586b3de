"""The API server's file of encryption keys, and the files that it goes through when the key changes."""

import base64
import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rackwright_controller.errors import Failure
from rackwright_controller.parsing import parse_json

NAME = "encryption.yaml"
PLAIN = "plain"
"""Takes the place of a key's name for Secrets that are not encrypted."""


@dataclass(frozen=True)
class Key:
    """A key's name, which etcd stores with each Secret, and the key itself in base64."""

    name: str
    secret: str = ""


NO_KEY = Key(PLAIN)


def new_key(rotation: str = "") -> Key:
    """Return a random key. Its name says which rotation it is from, and is never that of another key."""
    name = f"key-{rotation or 'first'}-{secrets.token_hex(4)}"
    return Key(name, base64.b64encode(secrets.token_bytes(32)).decode())


def render(keys: Sequence[Key]) -> str:
    """Return an EncryptionConfiguration that writes with the first of these keys, and reads with all."""
    providers: list[object] = [
        {"identity": {}} if key == NO_KEY else {"secretbox": {"keys": [vars(key)]}} for key in keys
    ]
    resources = [{"resources": ["secrets"], "providers": providers}]
    head = {"apiVersion": "apiserver.config.k8s.io/v1", "kind": "EncryptionConfiguration"}
    return json.dumps(head | {"resources": resources}, indent=2)


def parse(text: str, node: str) -> list[Key]:
    """Return the keys in a node's file. Refuse one that `render` has not written, since it may cover more."""
    document = parse_json(dict[str, Any], text, f"the file {NAME} on {node}")
    try:
        providers = document["resources"][0]["providers"]
        keys = [NO_KEY if "identity" in each else Key(**each["secretbox"]["keys"][0]) for each in providers]
    except (KeyError, IndexError, TypeError):
        keys = []
    if not keys or json.loads(render(keys)) != document:
        raise Failure(
            f"someone has edited /etc/kubernetes/rackwright/{NAME} on {node}",
            "Copy it from another control node",
        )
    return keys


def wanted_key(files: Mapping[str, Sequence[Key]], *, encrypts: bool, rotation: str) -> Key:
    """Return the key that all Secrets are to have: one that a node has already, or else a new one."""
    if not encrypts:
        return NO_KEY
    in_order = [*(keys[0] for keys in files.values()), *(key for keys in files.values() for key in keys)]
    fitting = (key for key in in_order if key.name.startswith(f"key-{rotation}"))
    return next(fitting, None) or new_key(rotation)


def stages(files: Mapping[str, Sequence[Key]], wanted: Key) -> list[dict[str, list[Key]]]:
    """Return each node's keys for the two stages after which all nodes write with the wanted key.

    First every node learns to read it. Only when all can does any write with it. No key is dropped.
    """
    known = [key for keys in files.values() for key in keys]
    reading = {node: list(dict.fromkeys([*keys, *known, wanted])) for node, keys in files.items()}
    return [reading, {node: list(dict.fromkeys([wanted, *keys])) for node, keys in reading.items()}]
