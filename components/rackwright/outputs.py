"""Ways with Outputs that keep their number down, since it decides how long a preview takes.

`Output.all` and `Output.from_input` make several Outputs of each item. These make one in all.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pulumi import Input, Output, Resource

_PLAIN = (str, int, type(None))


@dataclass(frozen=True, slots=True)
class Later:
    """A `derive` that costs no Output, and so is only for what another `derive` is given."""

    value: Any
    function: Callable[[Any], Any]
    secret: bool = False


@dataclass(frozen=True, slots=True)
class WithSecrecy:
    """As part of what `derive` is given, it stands for the value and whether there is a secret in it."""

    value: Any


def is_pending(value: Any) -> bool:
    if isinstance(value, _PLAIN):
        return False
    if isinstance(value, Mapping):
        return any(map(is_pending, value.values()))
    if isinstance(value, list | tuple):
        return any(map(is_pending, value))
    return isinstance(value, Output | Later | WithSecrecy | Awaitable)


def _copied(value: Any) -> Any:
    """As it is now, in dicts and lists."""
    if isinstance(value, _PLAIN):
        return value
    if isinstance(value, Mapping):
        return {key: _copied(item) for key, item in value.items()}
    return [_copied(item) for item in value] if isinstance(value, list | tuple) else value


@dataclass(slots=True)
class _Reading:
    """What the Outputs that it has read have in common."""

    is_secret: bool = False
    is_known: bool = True
    resources: set[Resource] = field(default_factory=set)

    async def read(self, value: Any) -> Any:
        if isinstance(value, WithSecrecy):
            before, self.is_secret = self.is_secret, False
            pair = [await self.read(value.value), self.is_secret]
            self.is_secret |= before
            return pair
        if isinstance(value, Later):
            self.is_secret |= value.secret
            known = await self.read(value.value)
            return value.function(known) if self.is_known else None
        while isinstance(value, Output | Awaitable):
            if isinstance(value, Output):
                self.resources |= await value.resources()
                self.is_known &= await value.is_known()
                self.is_secret |= await value.is_secret()
                value = value.future()
            value = await value
        if isinstance(value, Mapping):
            return {
                key: item if isinstance(item, str) else await self.read(item) for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [item if isinstance(item, str) else await self.read(item) for item in value]
        return value


def derive(value: Input[Any], function: Callable[[Any], Any], *, secret: bool = False) -> Output[Any]:
    """As `Output.from_input(value).apply(function)`."""
    shape, reading = _copied(value), _Reading(secret)
    result: asyncio.Future[Any] = asyncio.Future()
    is_known: asyncio.Future[bool] = asyncio.Future()
    is_secret: asyncio.Future[bool] = asyncio.Future()

    async def resolve() -> set[Resource]:
        known = await reading.read(shape)
        answer = function(known) if reading.is_known else None
        answer = await reading.read(answer) if is_pending(answer) else answer
        result.set_result(answer if reading.is_known else None)
        is_known.set_result(reading.is_known)
        is_secret.set_result(reading.is_secret)
        return reading.resources

    return Output(resolve(), result, is_known, is_secret)


def now_or_later(value: Input[Any], function: Callable[[Any], Any]) -> Any:
    """Call the function on a value, list or mapping: at once, unless there is an Output in it."""
    return derive(value, function) if is_pending(value) else function(_copied(value))


def once_declared(function: Callable[[], Any]) -> Output[Any]:
    """Call the function when the program has declared all that it declares without waiting."""
    return derive(None, lambda _: function())


def gather(value: Input[Any] | Later, *, secret: bool = False) -> Output[Any]:
    """One Output of a list or mapping that holds Outputs."""
    return derive(value, lambda known: known, secret=secret)
