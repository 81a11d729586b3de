"""The context in which an operation runs, and the interface that every operation has."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Protocol, TypeVar

from rackwright_controller.guards import Guard
from rackwright_controller.handover import Handover
from rackwright_controller.log import Log
from rackwright_controller.ssh import Hosts

T = TypeVar("T")

FORCE_VARIABLE = "RACKWRIGHT_FORCE_REMOVE"


def names_forced_by_environment() -> list[str]:
    """Return the names in RACKWRIGHT_FORCE_REMOVE.

    They are the nodes for which the operator has switched off every guard. A few operations also accept a
    keyword there, such as `awx`.
    """
    return os.environ.get(FORCE_VARIABLE, "").replace(",", " ").split()


@dataclass(frozen=True)
class Step:
    """What an operation works with: SSH to the hosts, the files from the running program, and the log."""

    hosts: Hosts
    handover: Handover
    log: Log

    def say(self, text: str) -> None:
        """Show progress."""
        self.log.say(text)

    def note_remains(self, text: str) -> None:
        """Report something that a removal leaves behind.

        The text is also appended to rackwright-remains.txt, which outlasts Pulumi's display.
        """
        self.say(text)
        try:
            with Path("rackwright-remains.txt").open("a", encoding="utf-8") as file:
                print(f"{datetime.now():%Y-%m-%d %H:%M} {text}", file=file)
        except OSError as error:
            self.say(f"This is not written down: {error}")

    def forced(self, node: str) -> frozenset[Guard]:
        """Return the guards that the operator has switched off for a node.

        They come from the `force` setting, or from RACKWRIGHT_FORCE_REMOVE. That variable may give the name
        with its domain, as OpenShift shows it.
        """
        if any(node in (name, name.partition(".")[0]) for name in names_forced_by_environment()):
            return frozenset(Guard)
        return frozenset(guard for guard in Guard if guard in self.handover.forced(node))

    def is_destroy(self) -> bool:
        """Whether the Pulumi command that runs this step is known to destroy the whole stack."""
        # Imported here, since few steps need it.
        import psutil

        for process in psutil.Process().parents():
            try:
                program, *arguments = process.cmdline() or [""]
            except psutil.Error:
                return False
            if Path(program).name == "pulumi":
                return is_whole_destroy(arguments)
        return False


def is_whole_destroy(arguments: list[str]) -> bool:
    """Whether these arguments of `pulumi` destroy a whole stack, and not only a part of it."""
    commands = [each for each in arguments if each in ("destroy", "down", "dn", "up", "update")]
    is_partial = any(each.startswith(("-t", "--target", "-x", "--exclude")) for each in arguments)
    return bool(commands) and not {"up", "update"} & set(commands) and not is_partial


class Operation(Protocol):
    """Something that a request can ask for: a dataclass whose fields are the request's arguments."""

    def run(self, step: Step) -> str | None:
        """Carry out the operation. The return value becomes the step's `stdout`."""


def in_parallel(count: int, action: Callable[[T], object], items: Iterable[T]) -> None:
    """Call `action` for each item, `count` at a time. After a failure, no further item is begun."""
    stopped = threading.Event()

    def unless_stopped(item: T) -> None:
        if stopped.is_set():
            return
        try:
            action(item)
        except BaseException:
            stopped.set()
            raise

    with ThreadPoolExecutor(count) as pool:
        list(pool.map(unless_stopped, items))
