"""Keeps Python's stack traces out of the state.

The SDK stores with each resource the stack that declared it, which is about 3 KiB of the operator's paths.
Pulumi has no setting for that, but the SDK gets it from `traceback`, which honours `sys.tracebacklimit`. If a
later SDK does not, the state only gets larger.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# The limit belongs to the process, in which the Automation API may run several programs.
_lock = threading.RLock()


@contextmanager
def without_stack_traces() -> Iterator[None]:
    """Store no stack trace for the resources that are declared inside. An exception keeps its traceback."""
    with _lock:
        earlier = getattr(sys, "tracebacklimit", None)
        sys.tracebacklimit = 1
        try:
            yield
        finally:
            if earlier is None:
                del sys.tracebacklimit
            else:
                sys.tracebacklimit = earlier
