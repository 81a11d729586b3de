"""What an operation has at hand while it runs."""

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
    """The nodes for which the operator has switched off every guard at once."""
    return os.environ.get(FORCE_VARIABLE, "").replace(",", " ").split()


@dataclass(frozen=True)
class Step:
    hosts: Hosts
    handover: Handover
    log: Log

    def say(self, text: str) -> None:
        """Show progress."""
        self.log.say(text)

    def note_remains(self, text: str) -> None:
        """Tell of something that a removal leaves behind, also in a file, which outlasts Pulumi's display."""
        self.say(text)
        try:
            with Path("rackwright-remains.txt").open("a", encoding="utf-8") as file:
                print(f"{datetime.now():%Y-%m-%d %H:%M} {text}", file=file)
        except OSError as error:
            self.say(f"This is not written down: {error}")

    def forced(self, node: str) -> frozenset[Guard]:
        """The guards that the operator has switched off for a node.

        The variable may give the name with its domain, as OpenShift shows it.
        """
        if node in (name.partition(".")[0] for name in names_forced_by_environment()):
            return frozenset(Guard)
        return frozenset(guard for guard in Guard if guard in self.handover.forced(node))

    def is_destroy(self) -> bool:
        """Whether the Pulumi command that runs this step is known to destroy the whole stack."""
        import psutil  # few steps need it

        for process in psutil.Process().parents():
            try:
                program, *arguments = process.cmdline() or [""]
            except psutil.Error:
                return False
            if Path(program).name == "pulumi":
                return is_whole_destroy(arguments)
        return False


def is_whole_destroy(arguments: list[str]) -> bool:
    """Whether these arguments of `pulumi` destroy a stack, and not only a part of it."""
    commands = [each for each in arguments if each in ("destroy", "down", "dn", "up", "update")]
    is_partial = any(each.startswith(("-t", "--target", "-x", "--exclude")) for each in arguments)
    return bool(commands) and not {"up", "update"} & set(commands) and not is_partial


class Operation(Protocol):
    """A dataclass whose fields are a request's arguments."""

    def run(self, step: Step) -> str | None:
        """Carry it out. What it returns is the step's `stdout`."""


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
