"""The variables in a compose file. Docker fills them in, but the paths of files are needed before that."""

import re
from collections.abc import Iterable, Mapping

from pulumi import Input

_REFERENCE = re.compile(
    r"\$(?:\$|(?P<bare>[A-Za-z_]\w*)|\{(?P<name>[A-Za-z_]\w*)(?:(?P<operator>:?[-?+])(?P<word>[^}$]*))?(?P<end>\})?)",
    re.ASCII,
)
"""Matches `$$`, `$NAME` and `${NAME...}`. If another reference is nested in one, `end` does not match."""


def used(texts: Iterable[str]) -> dict[str, bool]:
    """Return the name of each variable in the texts, and whether a value is required for it."""
    found: dict[str, bool] = {}
    for reference in (each for text in texts for each in _REFERENCE.finditer(text)):
        if name := reference["bare"] or reference["name"]:
            found[name] = found.get(name) or (reference["operator"] or "?").endswith("?")
    return found


def filled(text: str, variables: Mapping[str, Input[str]]) -> str | None:
    """Return the text as Docker reads it, or None if it has an Output or a nested reference in it."""
    result, position = "", 0
    for reference in _REFERENCE.finditer(text):
        name, operator = reference["bare"] or reference["name"], reference["operator"] or ""
        value = variables.get(name, "") if name else "$"
        if not isinstance(value, str) or (reference["name"] and not reference["end"]):
            return None
        is_set = bool(value) if operator.startswith(":") else name in variables
        if operator.endswith("-") and not is_set:
            value = reference["word"]
        elif operator.endswith("+"):
            value = reference["word"] if is_set else ""
        result, position = result + text[position : reference.start()] + value, reference.end()
    return result + text[position:]
