"""The build cache, in which a folder is built once and rebuilt only when its inputs change."""

import hashlib
import shutil
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from rackwright_lab.paths import CACHE
from rackwright_lab.progress import working


@dataclass
class Artifact:
    """A folder in the cache, with the function that builds it."""

    name: str
    what: str
    """What the build does, for progress messages."""
    build: Callable[[Path], None]
    recipe: list[object]
    """Everything that the result depends on.

    A path counts by the content of its files, comments included. Another artifact counts by its digest, and
    is built first. Anything else counts by its repr.
    """
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def path(self) -> Path:
        return CACHE / self.name

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(b"\0".join(map(_fingerprint, [self.path.as_posix(), *self.recipe]))).hexdigest()

    def get(self) -> Path:
        """Return the folder, after building it if it is missing or out of date."""
        # The stamp is written last, so an interrupted build is never taken for a finished one.
        stamp = CACHE / f"{self.name}.done"
        with self._lock:
            if not (stamp.exists() and stamp.read_text() == self.digest):
                for item in self.recipe:
                    if isinstance(item, Artifact):
                        item.get()
                stamp.unlink(missing_ok=True)
                shutil.rmtree(self.path, ignore_errors=True)
                self.path.mkdir(parents=True)
                with working(self.what):
                    self.build(self.path)
                stamp.write_text(self.digest)
        return self.path


def sha256(file: Path) -> str:
    """Return a file's SHA-256 checksum, in hexadecimal."""
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _fingerprint(item: object) -> bytes:
    if isinstance(item, Artifact):
        return item.digest.encode()
    if isinstance(item, Path):
        files = sorted(item.rglob("*")) if item.is_dir() else [item]
        return b"".join(file.read_bytes() for file in files if file.is_file())
    return repr(item).encode()


def artifact(name: str, what: str, *recipe: object) -> Callable[[Callable[[Path], None]], Artifact]:
    """Return a decorator that turns a function which fills a folder into an `Artifact`."""
    return lambda build: Artifact(name, what, build, list(recipe))
