"""Ignition's format. Pure."""

import base64
import json
from collections.abc import Mapping, Sequence
from typing import Any

USER = "core"


def file(path: str, text: str, mode: int = 0o644) -> dict[str, Any]:
    source = "data:;base64," + base64.b64encode(text.encode()).decode()
    return {"path": path, "mode": mode, "overwrite": True, "contents": {"source": source}}


def identity(hostname: str, host_key: str | None) -> list[dict[str, Any]]:
    """`host_key` is a private ECDSA key."""
    keys = [file("/etc/ssh/ssh_host_ecdsa_key", host_key, 0o600)] if host_key else []
    return [file("/etc/hostname", f"{hostname}\n"), *keys]


def document(merged: str | None = None, **sections: Mapping[str, Any]) -> str:
    """Ignition waits for as long as the URL `merged` answers 503."""
    config = {"config": {"merge": [{"source": merged}]}} if merged else {}
    return json.dumps({"ignition": {"version": "3.2.0", **config}, **sections})


def login(hostname: str, public_keys: Sequence[str], host_key: str) -> str:
    user = {"name": USER, "sshAuthorizedKeys": list(dict.fromkeys(public_keys))}
    return document(passwd={"users": [user]}, storage={"files": identity(hostname, host_key)})
