"""Tells the operator what a step is waiting for, and for how long so far."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

QUIET_SECONDS = 15.0
"""How long a wait goes unmentioned. Later lines come less and less often."""
_is_reporting = ContextVar("is_reporting", default=False)


def _report(activity: str, ended: threading.Event) -> None:
    start = time.monotonic()
    while not ended.wait(QUIET_SECONDS + (time.monotonic() - start) / 4):
        minutes, seconds = divmod(round(time.monotonic() - start), 60)
        print(
            f"{activity}, for {f'{minutes}m' if minutes else ''}{seconds}s so far",
            file=sys.stderr,
            flush=True,
        )


@contextmanager
def reporting(activity: str) -> Iterator[None]:
    """Print an activity, such as "waiting for web-1 to be ready", now and then until the block ends.

    The text is not masked, so it must hold no secret. Of nested blocks, only the outermost speaks.
    """
    if _is_reporting.get():
        yield
        return
    ended, token = threading.Event(), _is_reporting.set(True)
    threading.Thread(target=_report, args=(activity, ended), daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        _is_reporting.reset(token)
