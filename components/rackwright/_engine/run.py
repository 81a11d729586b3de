"""Data that belongs to one run of a Pulumi program.

The Automation API runs many programs in one process, so such data cannot lie in a module's variable. Pulumi
has no place for it, but it makes a new root resource for each run.
"""

from collections.abc import Callable
from typing import TypeVar

import pulumi

T = TypeVar("T")


def per_run(factory: Callable[[], T]) -> T:
    """Return what `factory` made for this run, calling it the first time. Outside a run, nothing is kept."""
    root = pulumi.runtime.get_root_resource()
    if root is None:
        return factory()
    made: dict[object, T] = vars(root).setdefault("_rackwright_run", {})
    if factory not in made:
        made[factory] = factory()
    return made[factory]
