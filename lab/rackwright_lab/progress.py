"""Progress messages, which tell the user what the lab is busy with."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

REMINDER_SECONDS = 30


def say(message: str) -> None:
    sys.stderr.write(f"lab: {message}\n")
    sys.stderr.flush()


@contextmanager
def working(what: str) -> Iterator[None]:
    """Report the start and the end of a long task, and at intervals that it is still running."""
    started = time.monotonic()
    finished = threading.Event()

    def remind() -> None:
        while not finished.wait(REMINDER_SECONDS):
            say(f"{what}: still working after {time.monotonic() - started:.0f} s")

    say(f"{what} ...")
    threading.Thread(target=remind, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
    say(f"{what}: done in {time.monotonic() - started:.0f} s")
