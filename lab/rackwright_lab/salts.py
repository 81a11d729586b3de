"""Pulumi adds an encryption salt to the config file of a new stack. The lab takes its own back."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rackwright_lab.paths import RUN

_LIST = RUN / "salted"
_SALT = re.compile(rb"^encryptionsalt:.*\n?", re.MULTILINE)


@contextmanager
def lent_to(config_file: Path) -> Iterator[None]:
    """Wrap the creation of a stack, keeping of Pulumi's rewrite of the file only the salt."""
    before = config_file.read_bytes()
    yield
    if not _SALT.search(before) and (salt := _SALT.search(config_file.read_bytes())):
        with _LIST.open("a") as listed:
            print(config_file, file=listed)
        config_file.write_bytes(before.removesuffix(b"\n") + b"\n" + salt[0])


def take_back(only: Path | None = None) -> None:
    for config_file in map(Path, _LIST.read_text().splitlines() if _LIST.exists() else []):
        if config_file.exists() and only in (None, config_file):
            content = config_file.read_bytes()
            if b"secure:" not in content:  # which could not be read again without it
                config_file.write_bytes(_SALT.sub(b"", content))
