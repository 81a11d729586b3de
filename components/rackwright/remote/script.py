"""Bash scripts with their variables, and the program that a step builds from them."""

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
from rackwright.state import stored_programs
from rackwright_controller import library

Value = Input[str] | Input[int] | Input[Sequence[Input[str]]]

VARIABLE = r"[A-Za-z_][A-Za-z0-9_]*"


@functools.cache
def source(path: str) -> str:
    """Return a script file of this package without its comments and blank lines.

    They are left out because every step stores its scripts in the state.
    """
    text = library.script(path)
    return re.sub(r"^ *(#( .*|!.*)?)?\n", "", text, flags=re.MULTILINE)


@functools.lru_cache
def _joined(*texts: str) -> str:
    """Concatenate texts. The cache lets the steps of many nodes share one copy in memory."""
    return "".join(texts)


@dataclass(frozen=True)
class Script:
    """Bash code for a step to run, with the values that it gets as shell variables.

        Script('put /etc/motd "$GREETING"', {"GREETING": "Welcome"})

    It runs with `set -euo pipefail`, in a temporary folder, with nothing on standard input. A `Step` runs it
    as root on a host, and a `ClusterStep` runs it locally. It can call Rackwright's shell functions, such as
    `fail`, `say` and `result`. Make it safe to run twice, because a failed step starts again from the
    beginning. The attributes are its arguments.
    """

    text: str
    """The bash code."""
    values: Mapping[str, Value] = field(default_factory=dict)
    """The shell variables to set before the code runs, by name. A value may be an Output.

    A list becomes an array, and a boolean becomes `true` or `false`. A value that is a Pulumi secret is
    masked in everything that the script prints.
    """
    export: bool = True
    """Whether to export the values, so that programs which the script starts get them in their environment.

    Only a `Step` exports values, and bash cannot export an array.
    """
    settings: Input[Any] = None
    """A value whose change makes a `Step` run again. With None, any change to `text` or `values` does.

    Other kinds of step ignore it, and have `triggers` instead.
    """

    def __post_init__(self) -> None:
        for name in self.values:
            if not re.fullmatch(VARIABLE, name):
                refuse(f"values.{name}", "use letters, digits and underscores, as in a shell variable")

    @classmethod
    def packaged(cls, *paths: str, settings: Input[Any] = (), **values: Value) -> Self:
        """Return a script that is made of files of the `rackwright` package, joined in the order of `paths`.

        The keyword arguments become its variables, which are not exported. Only a change of `settings` makes
        a `Step` run it again, so new text in a new release does not, and neither do new values.
        """
        return cls(_joined(*map(source, paths)), values, export=False, settings=settings)

    def then(self, other: "Script") -> "Script":
        """Return one script that runs this one and then `other`, which can call this one's functions.

        It has the values of both, and the `export` and `settings` of `other`.
        """
        return replace(other, text=_joined(self.text, other.text), values={**self.values, **other.values})

    @property
    def tracked(self) -> Input[Any]:
        """The value that a `Step` watches for changes: `settings`, or else the text and the values."""
        return [self.text, dict(self.values)] if self.settings is None else self.settings


def _assignment(name: str, value: object) -> str:
    """Return the line of bash that assigns a value to a variable."""
    if "\0" in "".join(map(str, value if isinstance(value, list | tuple) else [value])):
        refuse(f"values.{name}", "a shell variable cannot hold a NUL character. Encode it, as base64 for one")
    if isinstance(value, list | tuple):
        return f"{name}=({shlex.join(map(str, value))})\n"
    return f"{name}={shlex.quote(str(value).lower() if isinstance(value, bool) else str(value))}\n"


def _variable(name: str, export: bool, known: Sequence[object]) -> str:
    """Return the bash that sets, masks and exports a variable.

    `known` is its value and whether it is secret.
    """
    value, is_secret = known
    masked = f'secret "${{{name}[@]}}"\n' if is_secret else ""
    return _assignment(name, value) + masked + (f"export {name}\n" if export else "")


def _packed(step: str, text: str, earlier: str) -> str:
    """Return bash that unpacks and runs a gzipped copy of `text`, which halves its size in the state.

    The compressed bytes vary with the version of zlib. So if the stored program `earlier` holds the same
    text, its bytes are reused, and the preview shows no change.
    """
    data = stored_programs.packed_data(earlier)
    if not data or stored_programs.unpacked(earlier) != text:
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
    """Return the program that a step pipes to `bash -s`, as a secret.

    It consists of runtime.sh, then `preamble`, and then a call of `run_step` with the scripts. `subject` and
    `step` are the names for error messages, and `earlier` is the program that the step has stored. The whole
    is one compound command, so a transfer that is cut short runs nothing.
    """

    def declared(name: str, value: Value, export: bool) -> Any:
        """Return a variable's bash, or the arguments for `_variable` if its value has to resolve first."""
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
