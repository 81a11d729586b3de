"""Facts that may be unknown, and functions that observe, poll and retry."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn, TypeAlias, TypeVar

from rackwright_controller.errors import Failure
from rackwright_controller.progress import reporting

T = TypeVar("T")


@dataclass(frozen=True)
class Unknown:
    """Represents a fact that could not be observed.

    Testing its truth raises TypeError, so that it is never mistaken for a yes or a no.
    """

    reason: str

    def __bool__(self) -> NoReturn:
        raise TypeError(f"An unknown fact is neither true nor false: {self.reason}")


Fact: TypeAlias = T | Unknown
"""An observed value, or `Unknown`."""


def look(observe: Callable[[], T]) -> Fact[T]:
    """Return the result of `observe`, or `Unknown` with the cause if it raises `Failure`."""
    try:
        return observe()
    except Failure as failure:
        return Unknown(failure.cause)


def _backoff(seconds: float) -> Callable[[], bool]:
    """Return a function that sleeps a little longer each time, and returns False once the time is up."""
    deadline, pause = time.monotonic() + seconds, 0.1

    def wait() -> bool:
        nonlocal pause
        if time.monotonic() >= deadline:
            return False
        time.sleep(pause)
        pause = min(pause * 1.5, 1)
        return True

    return wait


def wait_until(condition: Callable[[], bool], seconds: float, what: str) -> bool:
    """Poll until the condition holds and return True, or return False after `seconds`.

    A `Failure` counts as "not yet". The condition is always tested at least once. `what` is what the
    operator is told that the step waits for.
    """
    wait = _backoff(seconds)
    with reporting(f"waiting for {what}"):
        while look(condition) is not True:
            if not wait():
                return False
    return True


def retry(action: Callable[[], T], seconds: float) -> T:
    """Repeat an action that is safe to run twice until it succeeds. At the deadline, raise its failure."""
    wait = _backoff(seconds)
    while True:
        try:
            return action()
        except Failure:
            if not wait():
                raise
