"""The controller's entry point, which reads a JSON request from standard input and runs its operation."""

import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from rackwright_controller.errors import Failure
from rackwright_controller.handover import Handover
from rackwright_controller.log import Log
from rackwright_controller.operations import operation_of
from rackwright_controller.request import Access, Request, read_request
from rackwright_controller.ssh import Hosts
from rackwright_controller.step import Step


def _strings_in(value: object) -> Iterator[str]:
    """Yield every string in a JSON value, however deeply it is nested."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(item)


def _run_request(request: Request, log: Log) -> str | None:
    """Set up SSH in a temporary folder, run the request's operation, and return its result."""
    for name in request.secret_arguments:
        log.hide(*_strings_in(request.arguments[name]))
    operation, handover = operation_of(request), Handover.read(request.handover)
    handed_over = Access(
        ssh_config="".join(handover.ending_in(".config").values()),
        known_hosts="".join(handover.ending_in(".known").values()),
        keys={f"handed-{name}": text for name, text in handover.ending_in(".key").items()},
    )
    sources = [handed_over, request.access] if request.is_stored else [request.access, handed_over]
    with (
        tempfile.TemporaryDirectory(prefix="rackwright-step-") as folder,
        closing(Hosts(Path(folder), [*sources, *request.earlier_access], log)) as hosts,
    ):
        return operation.run(Step(hosts, handover, log))


def main() -> None:
    """Run the request and print its result. On a failure, print the cause and advice and exit with 1."""
    # Unwind the stack on SIGTERM, so that locks are freed and keys removed when Pulumi stops the step.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    log, heading = Log(), "The step failed"
    try:
        request = read_request(sys.stdin.buffer.read().decode())
        heading = f"Step {request.step} failed on {request.subject}"
        result = _run_request(request, log)
    except Failure as failure:
        log.say(f"{heading}: {failure.cause}.\nWhat to do: {failure.advice}. Then run pulumi up again.")
        for line in log.tail():
            log.say(f"  | {line}")
        sys.exit(1)
    if result is not None:
        print(result)


if __name__ == "__main__":
    main()
