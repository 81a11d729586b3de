"""Keeps the lab's encryption salts from staying in the user's stack config files.

Pulumi adds an `encryptionsalt` line to the config file of a new stack. This module records the files that got
one from the lab, and removes the line when the stack or the lab goes.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rackwright_lab.paths import RUN

_LIST = RUN / "salted"
_SALT = re.compile(rb"^encryptionsalt:.*\n?", re.MULTILINE)


@contextmanager
def lent_to(config_file: Path) -> Iterator[None]:
    """Wrap the creation of a stack, and undo Pulumi's rewrite of its config file except for the salt."""
    before = config_file.read_bytes()
    yield
    if not _SALT.search(before) and (salt := _SALT.search(config_file.read_bytes())):
        with _LIST.open("a") as listed:
            print(config_file, file=listed)
        config_file.write_bytes(before.removesuffix(b"\n") + b"\n" + salt[0])


def take_back(only: Path | None = None) -> None:
    """Remove the salt from each config file that got it from the lab, or just from `only`."""
    for config_file in map(Path, _LIST.read_text().splitlines() if _LIST.exists() else []):
        if config_file.exists() and only in (None, config_file):
            content = config_file.read_bytes()
            if b"secure:" not in content:  # encrypted values cannot be read without the salt
                config_file.write_bytes(_SALT.sub(b"", content))
