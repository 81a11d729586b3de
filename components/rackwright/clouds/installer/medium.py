"""Writes an installer image to a file or a block device, and refuses a device that is in use."""

import errno
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from rackwright.config import refuse

Writer = Callable[[Path], None]
"""A function that copies the image at a given path to the target."""


def _confirm(target: Path, what: str) -> None:
    try:
        answer = input(f"This overwrites {target}, {what}. Type yes to go on: ")
    except EOFError:
        answer = ""
    if answer.strip().lower() != "yes":
        refuse(str(target), "it is left as it was. Answer yes, or pass --yes")


def _open_exclusively(device: Path) -> BinaryIO:
    """Open a block device for exclusive writing.

    The kernel refuses this while the device or one of its partitions is in use, and mounts none of them while
    the device is open.
    """
    try:
        return os.fdopen(os.open(device, os.O_WRONLY | os.O_EXCL), "wb")
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        refuse(str(device), "it or a partition of it is mounted or in use. Unmount it, or name another")


@contextmanager
def _device(target: Path, *, ask: bool) -> Iterator[Writer]:
    """Check and lock a whole block device, and yield a function that writes an image to it."""
    number = target.stat().st_rdev
    if Path(f"/sys/dev/block/{os.major(number)}:{os.minor(number)}/partition").exists():
        refuse(str(target), "this is a partition, which no firmware would boot. Name the whole device")
    with _open_exclusively(target) as device:
        size = device.seek(0, os.SEEK_END)

        def write(image: Path) -> None:
            if image.stat().st_size > size:
                refuse(str(target), f"it holds {size} bytes, and the image has {image.stat().st_size}")
            device.seek(0)
            with image.open("rb") as source:
                shutil.copyfileobj(source, device)
            device.flush()
            os.fsync(device.fileno())

        if ask:
            _confirm(target, f"a device of {size / 10**9:.1f} GB")
        yield write


@contextmanager
def opened(target: Path, *, ask: bool) -> Iterator[Writer]:
    """Check the target, and yield a function that writes an image to it.

    With `ask`, the user must confirm before anything is overwritten. The checks and the question come first,
    so that nobody waits for a download only to be refused.
    """
    if target.is_block_device():
        with _device(target, ask=ask) as write:
            yield write
        return
    file = target.resolve()
    if not file.is_file() and (
        file.exists() or file.parent == Path("/dev") or file.is_relative_to("/dev/disk")
    ):
        refuse(str(target), "this is neither a disk nor a file. Check the name, and that the stick is in")
    if not file.parent.is_dir():
        refuse(str(target), f"there is no folder {file.parent}")
    if ask and file.exists():
        _confirm(target, "a file")

    def replace(image: Path) -> None:
        shutil.copyfile(image, partial := file.with_name(f".{file.name}.partial"))
        partial.replace(file)

    yield replace
