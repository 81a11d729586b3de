"""Bash scripts with their values, and the program that runs them."""

import base64
import functools
import gzip
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from pulumi import Input, Output

from rackwright.config import refuse
from rackwright.model.outputs import derive, has_outputs, with_secrecy
from rackwright_controller import library

Value = Input[str] | Input[int] | Input[Sequence[Input[str]]]

VARIABLE = r"[A-Za-z_][A-Za-z0-9_]*"


@functools.cache
def source(path: str) -> str:
    """A file of this library. Every step stores its scripts in the state, so comments are left out."""
    text = library.script(path)
    return re.sub(r"^ *(#( .*|!.*)?)?\n", "", text, flags=re.MULTILINE)


@functools.lru_cache
def _joined(*texts: str) -> str:
    """The steps of many nodes share one copy."""
    return "".join(texts)


@dataclass(frozen=True)
class Script:
    """Bash text, run as root with `set -euo pipefail`.

    Each value becomes a variable: a list an array, and a boolean `true` or `false`. A value that
    is a Pulumi secret is masked in all that the script prints.
    """

    text: str
    values: Mapping[str, Value] = field(default_factory=dict)
    export: bool = True
    """Whether the programs that it starts get the values as environment variables."""
    settings: Input[Any] = None
    """The step runs again when this changes. None stands for the text and the values."""

    def __post_init__(self) -> None:
        for name in self.values:
            if not re.fullmatch(VARIABLE, name):
                refuse(f"values.{name}", "use letters, digits and underscores, as in a shell variable")

    @classmethod
    def packaged(cls, *paths: str, settings: Input[Any] = (), **values: Value) -> Self:
        """A script of this library. A new release of its text alone runs nothing again."""
        return cls(_joined(*map(source, paths)), values, export=False, settings=settings)

    def then(self, other: "Script") -> "Script":
        """One script of both, so that the second can call the functions of the first."""
        return replace(other, text=_joined(self.text, other.text), values={**self.values, **other.values})

    @property
    def tracked(self) -> Input[Any]:
        return [self.text, dict(self.values)] if self.settings is None else self.settings


def _assignment(name: str, value: object) -> str:
    if "\0" in "".join(map(str, value if isinstance(value, list | tuple) else [value])):
        refuse(f"values.{name}", "a shell variable cannot hold a NUL character. Encode it, as base64 for one")
    if isinstance(value, list | tuple):
        return f"{name}=({shlex.join(map(str, value))})\n"
    return f"{name}={shlex.quote(str(value).lower() if isinstance(value, bool) else str(value))}\n"


def _variable(name: str, export: bool, known: Sequence[object]) -> str:
    value, is_secret = known
    masked = f'secret "${{{name}[@]}}"\n' if is_secret else ""
    return _assignment(name, value) + masked + (f"export {name}\n" if export else "")


def _packed(step: str, text: str, earlier: str) -> str:
    """This halves what the state holds. The bytes vary with zlib, so earlier ones for the same text stay."""
    had = re.search(r"printf %s (\S+) \| base64 --decode \| gzip -d\)", earlier)
    if had and gzip.decompress(base64.b64decode(had[1])) == text.encode():
        data = had[1]
    else:
        data = base64.b64encode(gzip.compress(text.encode(), mtime=0)).decode()
    unpack = f"set -o pipefail; printf %s {data} | base64 --decode | gzip -d"
    return f': {shlex.quote(step)}\nrw_program=$({unpack}) && eval "$rw_program"'


def program(
    subject: str,
    step: str,
    scripts: Sequence[Script],
    *,
    secret_result: bool,
    preamble: str = "",
    earlier: str = "",
) -> Output[str]:
    """What `bash -s` reads. It is one command, so a transfer that is cut short runs nothing."""

    def declared(name: str, value: Value, export: bool) -> Any:
        if has_outputs(value):
            return [name, export, with_secrecy(value)]
        return _variable(name, export, [value, False])

    def text(pieces: Sequence[Any]) -> str:
        return "".join(each if isinstance(each, str) else _variable(*each) for each in pieces)

    def assemble(parts: Sequence[Sequence[Any]]) -> str:
        call = shlex.join(["run_step", subject, step, str(secret_result).lower(), *map(text, parts)])
        whole = f"{source('remote/scripts/runtime.sh')}{preamble}{call}"
        return f"{{\n{_packed(step, whole, earlier)}\n}} </dev/null\n"

    parts = [[*(declared(*pair, each.export) for pair in each.values.items()), each.text] for each in scripts]
    return derive(parts, assemble, secret=True)
