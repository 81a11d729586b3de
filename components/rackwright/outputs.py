"""Ways with Outputs that keep their number down, since it decides how long a preview takes."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from pulumi import Input, Output


def _with_leaves(value: Any, function: Callable[[Any], Any]) -> Any:
    if isinstance(value, Mapping):
        return {key: _with_leaves(item, function) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_leaves(item, function) for item in value]
    return function(value)


def now_or_later(value: Input[Any], function: Callable[[Any], Any]) -> Any:
    """Call the function on a value, list or mapping: at once, unless there is an Output in it.

    `Output.from_input` would make several Outputs of each plain item.
    """
    pending: dict[int, Any] = {}

    def note(leaf: Any) -> Any:
        if isinstance(leaf, Output) or inspect.isawaitable(leaf):
            pending[id(leaf)] = leaf
        return leaf

    def later(known: list[Any]) -> Any:
        found = dict(zip(pending, known, strict=True))
        return function(_with_leaves(shape, lambda leaf: found.get(id(leaf), leaf)))

    shape = _with_leaves(value, note)
    return Output.all(*pending.values()).apply(later) if pending else function(shape)


def once_declared(function: Callable[[], Any]) -> Output[Any]:
    """Call the function when the program has declared all that it declares without waiting."""

    async def later() -> Any:
        return function()

    return Output.from_input(later())


def gather(value: Input[Any]) -> Output[Any]:
    """One Output of a list or mapping that holds Outputs."""
    return Output.from_input(now_or_later(value, lambda known: known))
