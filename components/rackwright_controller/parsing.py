"""Reading the JSON that other programs print."""

from functools import cache
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from rackwright_controller.errors import Failure

T = TypeVar("T")


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def parse_json(kind: type[T], text: str, source: str) -> T:
    """Parse and validate `text` as a `kind`.

    `source` names where the text came from, for the error message. An empty, truncated or unexpected answer
    is a failure, never an empty result.
    """
    try:
        return cast("T", _adapter(cast("Any", kind)).validate_json(text))
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        where = ".".join(map(str, first["loc"]))
        raise Failure(
            f"{source} gave an answer that cannot be read ({where or 'all of it'}: {first['msg']})",
            "Check that it works",
        ) from None
