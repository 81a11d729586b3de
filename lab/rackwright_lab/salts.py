"""Keeps the lab's encryption salts out of the user's stack config files.

Pulumi writes an `encryptionsalt` line into the config file of a new stack, and needs it there whenever it
runs. The lab keeps that line itself, and puts it into the file only while one of its commands is running.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rackwright_lab.paths import RUN

_STORE = RUN / "salts.json"
_SALT = re.compile(rb"^encryptionsalt:.*\n?", re.MULTILINE)


def _stored() -> dict[Path, str]:
    """Return the salt's line for each config file whose stack the lab has created."""
    lines = json.loads(_STORE.read_text()) if _STORE.exists() else {}
    return {Path(file): line for file, line in lines.items()}


def _store(lines: dict[Path, str]) -> None:
    _STORE.write_text(json.dumps({str(file): line for file, line in lines.items()}))


def files_here() -> list[Path]:
    """Return the config files in the current folder whose salt the lab keeps."""
    return [file for file in _stored() if file.parent == Path.cwd() and file.exists()]


@contextmanager
def keeping_new_salt(config_file: Path) -> Iterator[None]:
    """Wrap the creation of a stack. If Pulumi adds a salt to its file, keep it and restore the file."""
    before = config_file.read_bytes()
    yield
    if not _SALT.search(before) and (salt := _SALT.search(config_file.read_bytes())):
        _store(_stored() | {config_file: salt[0].decode()})
        config_file.write_bytes(before)


@contextmanager
def in_config_files() -> Iterator[None]:
    """Put the lab's salts into the config files of the current folder, and take them out afterwards."""
    files = files_here()
    for file in files:
        if not _SALT.search(content := file.read_bytes()):
            file.write_bytes(content.removesuffix(b"\n") + b"\n" + _stored()[file].encode())
    try:
        yield
    finally:
        for file in files:
            _remove_from(file)


def _remove_from(config_file: Path) -> None:
    """Remove the salt from a file, unless the file has secrets, which cannot be read without it."""
    content = config_file.read_bytes() if config_file.exists() else b""
    if _SALT.search(content) and b"secure:" not in content:
        config_file.write_bytes(_SALT.sub(b"", content))


def forget(config_file: Path) -> None:
    """Drop the salt of a stack that has been removed."""
    _store({file: line for file, line in _stored().items() if file != config_file})


def remove_all() -> None:
    """Remove the salts that a killed command has left in config files."""
    for file in _stored():
        _remove_from(file)
