"""Two ways with Outputs that Pulumi's own types do not express."""

from collections.abc import Callable
from typing import Any

from pulumi import Input, Output


def gather(value: Any) -> Output[Any]:
    """One Output of a list or mapping that holds Outputs."""
    return Output.from_input(value)


def now_or_later(value: Input[str], function: Callable[[str], Any]) -> Any:
    """A plain value stays plain, so that it can name a resource."""
    return function(value) if isinstance(value, str) else gather(value).apply(function)
