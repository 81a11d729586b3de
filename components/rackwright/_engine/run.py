"""Holds data that belongs to one run of a Pulumi program.

The Automation API runs many programs in one process, so such data cannot be kept in module variables. Pulumi
has no place for it, but it creates a new root resource for each run, and the data is attached to that.
"""

from collections.abc import Callable
from typing import TypeVar

import pulumi

T = TypeVar("T")


def per_run(factory: Callable[[], T]) -> T:
    """Return this run's result of `factory`, calling it on first use. Outside a run, nothing is cached."""
    root = pulumi.runtime.get_root_resource()
    if root is None:
        return factory()
    made: dict[object, T] = vars(root).setdefault("_rackwright_run", {})
    if factory not in made:
        made[factory] = factory()
    return made[factory]
