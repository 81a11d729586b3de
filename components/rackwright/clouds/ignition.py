"""Pure functions that build Ignition configs, with which CoreOS and Flatcar are configured at first boot."""

import base64
import json
from collections.abc import Mapping, Sequence
from typing import Any

USER = "core"


def file(path: str, text: str, mode: int = 0o644) -> dict[str, Any]:
    """Return an entry for `storage.files` that writes `text` to `path`."""
    source = "data:;base64," + base64.b64encode(text.encode()).decode()
    return {"path": path, "mode": mode, "overwrite": True, "contents": {"source": source}}


def identity(hostname: str, host_key: str | None) -> list[dict[str, Any]]:
    """Return the files that set the host name and, if `host_key` is given, the private ECDSA host key."""
    keys = [file("/etc/ssh/ssh_host_ecdsa_key", host_key, 0o600)] if host_key else []
    return [file("/etc/hostname", f"{hostname}\n"), *keys]


def document(merged: str | None = None, **sections: Mapping[str, Any]) -> str:
    """Return an Ignition config with these top-level sections, as JSON.

    `merged` is the URL of another config to merge in. Ignition waits for as long as that URL answers 503.
    """
    config = {"config": {"merge": [{"source": merged}]}} if merged else {}
    return json.dumps({"ignition": {"version": "3.2.0", **config}, **sections})


def login(hostname: str, public_keys: Sequence[str], host_key: str) -> str:
    """Return an Ignition config that sets the host name, the host key and the keys of the user `core`."""
    user = {"name": USER, "sshAuthorizedKeys": list(dict.fromkeys(public_keys))}
    return document(passwd={"users": [user]}, storage={"files": identity(hostname, host_key)})
