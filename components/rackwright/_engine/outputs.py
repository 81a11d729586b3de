"""Looks inside an Output. The SDK marks the methods for that as private implementation details."""

from typing import Any, TypeVar

from pulumi import Output

from rackwright._engine.contract import needed_to

T = TypeVar("T")
_PURPOSE = "look inside an Output"


async def value_of(output: Output[T]) -> T | None:
    """Wait for an Output's value, without depending on its resources. An unknown value is None."""
    with needed_to(_PURPOSE):
        future = output.future
    return await future()


async def is_known(output: Output[Any]) -> bool:
    """Return whether an Output has a value. In a preview, one that depends on a pending change has none."""
    with needed_to(_PURPOSE):
        ask = output.is_known
    return await ask()


async def is_secret(output: Output[Any]) -> bool:
    """Return whether Pulumi treats an Output as a secret."""
    with needed_to(_PURPOSE):
        ask = output.is_secret
    return await ask()


def wait_for(output: Output[T]) -> T | None:
    """Block until an Output has its value. Use it only for a value that decides which resources exist."""
    with needed_to("wait for an Output"):
        from pulumi.runtime.sync_await import _sync_await
    value: T | None = _sync_await(value_of(output))
    return value
