"""Applies functions to lists and mappings that have Outputs somewhere in them."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import Any

from pulumi import Input, Output

from rackwright._engine.outputs import is_secret


def _outputs_in(value: Any) -> Iterator[Any]:
    """Yield each Output or awaitable in a value, depth first."""
    if isinstance(value, Output | Awaitable):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _outputs_in(item)


def _filled(value: Any, replacements: Iterator[Any]) -> Any:
    """Copy a value into dicts and lists, with the next of `replacements` in the place of each Output."""
    if isinstance(value, Output | Awaitable):
        return next(replacements)
    if isinstance(value, Mapping):
        return {key: _filled(item, replacements) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_filled(item, replacements) for item in value]
    return value


def _copied(value: Any) -> Any:
    """Copy the lists and mappings of a value, and keep the Outputs in it."""
    return _filled(value, _outputs_in(value))


def has_outputs(value: Any) -> bool:
    """Return whether a value is an Output or an awaitable, or has one in it."""
    return next(_outputs_in(value), None) is not None


def derive(value: Input[Any], function: Callable[[Any], Any], *, secret: bool = False) -> Output[Any]:
    """Call the function on a value once all Outputs in it have resolved. Tuples arrive as lists.

    `Output.from_input(value).apply(function)` does the same, but it makes Outputs of all the plain keys and
    items too, and a step's inputs have hundreds of them.
    """
    snapshot = _copied(value)

    def call(resolved: list[Any]) -> Any:
        result = function(_filled(snapshot, map(_copied, resolved)))
        return gather(result) if has_outputs(result) else result

    output = Output.all(*_outputs_in(snapshot)).apply(call)
    return Output.secret(output) if secret else output


def now_or_later(value: Input[Any], function: Callable[[Any], Any]) -> Any:
    """Call the function on a value at once, or through `derive` if there is an Output in it."""
    return derive(value, function) if has_outputs(value) else function(_copied(value))


def once_declared(function: Callable[[], Any]) -> Output[Any]:
    """Call the function after the program's body has run, and so has declared its components."""
    return derive(None, lambda _: function())


def gather(value: Input[Any], *, secret: bool = False) -> Output[Any]:
    """Turn a list or mapping that has Outputs in it into one Output."""
    return derive(value, lambda known: known, secret=secret)


def with_secrecy(value: Input[Any]) -> Input[list[Any]]:
    """Pair a value with whether there is a Pulumi secret in it."""
    outputs = [each for each in _outputs_in(value) if isinstance(each, Output)]

    async def has_secret() -> bool:
        return any([await is_secret(each) for each in outputs])

    return [value, has_secret() if outputs else False]
