"""Settings of the whole process, which are the program's to make and not a component's."""

import asyncio
import gc
import signal
from types import SimpleNamespace

import pulumi
from pulumi.runtime import resource
from pulumi.runtime.proto import source_pb2


def tune_runtime() -> None:
    """Call it once, first, in a program that does not call `pulumi.run` itself."""
    # Pulumi interrupts the program when a step fails. As an exception, that buries the cause in tracebacks.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Outputs are many small objects that live on. At the usual threshold, Python keeps looking through them.
    gc.set_threshold(100_000)
    # The SDK would store the whole call stack of each resource, with this machine's paths.
    resource._get_stack_trace = source_pb2.StackTrace
    # It would also tell the engine four times of each resource, for --debug, and wait for each answer.
    vars(resource)["log"] = SimpleNamespace(**vars(pulumi.log) | {"debug": lambda *_: None})
    # Unless the loop turns once, the SDK waits for all Outputs anew each time that one resolves.
    pulumi.run(lambda: asyncio.sleep(0))
