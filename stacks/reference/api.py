"""The Python API and the shell functions for users' scripts, as a Markdown page."""

import importlib
import inspect
import re
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe
from pydantic import BaseModel

import rackwright
from stacks.reference.public import PUBLIC

_PACKAGE = Path(rackwright.__file__).parent
_HEAD = """# Python API reference

`make reference` writes this page from the code. What it lists stays compatible from release to release.
*Settings* are keyword arguments, which the [config reference](reference.md) describes one by one.
"""
_SHELL_LIBRARIES = {
    "runtime.sh": "In every script",
    "host.sh": "In the script of a `Step`",
    "ssh.sh": "In the script of a `ClusterStep` or an `OnDeleteStep`",
}
_DOCUMENTED_FUNCTION = re.compile(r"^# ((\w+)[^:\n]*): (.*(?:\n# .*)*)\n\2\(\)", re.MULTILINE)
"""Matches a comment such as `# name ARGUMENT: What it does.`, directly above the function of that name."""


def _docstring(described: griffe.Object | griffe.Alias) -> str:
    if not described.docstring:
        raise SystemExit(f"{described.path} is public, and needs a docstring.")
    return described.docstring.value


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _parameters(function: griffe.Function) -> list[str]:
    """Return a function's parameters as Python writes them, with its keyword arguments as settings."""
    written: list[str] = []
    for each in function.parameters:
        if each.name == "self":
            continue
        if each.kind is griffe.ParameterKind.var_keyword:
            written.append("**settings")
        elif each.kind is griffe.ParameterKind.var_positional:
            written.append(f"*{each.name}: {each.annotation}")
        else:
            if each.kind is griffe.ParameterKind.keyword_only and not any(w[0] == "*" for w in written):
                written.append("*")
            default = "" if each.default is None else f" = {each.default}"
            written.append(f"{each.name}: {each.annotation}{default}")
    return written


def _settings(value: Any) -> list[str]:
    """Return the names of the keyword arguments that a model or a component validates as settings."""
    if isinstance(value, type) and issubclass(value, BaseModel):
        return list(value.model_fields)
    hints = [each.annotation for each in inspect.signature(value).parameters.values()]
    unpacked = [typing.get_args(each)[0] for each in hints if typing.get_origin(each) is typing.Unpack]
    return [key for arguments in unpacked for key in arguments.__annotations__]


def _signature(described: griffe.Object, value: Any) -> str:
    if isinstance(value, type) and issubclass(value, BaseModel):
        parameters = ["**settings"]
    else:
        function = described if described.is_function else described.all_members["__init__"]
        parameters = _parameters(typing.cast("griffe.Function", function))
    lines = "".join(f"    {each},\n" for each in parameters)
    return (
        f"{described.name}(\n{lines})" if len(parameters) > 1 else f"{described.name}({''.join(parameters)})"
    )


def _member(member: Any) -> str:
    if member.is_function:
        form = f"{member.name}({', '.join(_parameters(member))}) -> {member.returns}"
    else:
        form = f"{member.name}: {member.annotation}"
    return f"- `{form}`. {_one_line(_docstring(member))}"


def _python(package: griffe.Object | griffe.Alias) -> Iterator[str]:
    for module, names in PUBLIC.items():
        yield f"## {module}\n"
        for name, members in names.items():
            value = getattr(importlib.import_module(module), name)
            described = package[f"{value.__module__}.{name}".removeprefix("rackwright.")]
            yield f"### {name}\n\n```text\n{_signature(described, value)}\n```\n\n{_docstring(described)}\n"
            if settings := _settings(value):
                yield f"Settings: {', '.join(f'`{each}`' for each in settings)}.\n"
            if members:
                yield "\n".join(_member(described.all_members[each]) for each in members) + "\n"


def shell_functions(file: str) -> dict[str, tuple[str, str]]:
    """Return the usage and the description of each documented function of a shell library, by its name."""
    text = (_PACKAGE / "remote/scripts" / file).read_text(encoding="utf-8")
    return {
        name: (usage, _one_line(description.replace("\n# ", " ")))
        for usage, name, description in _DOCUMENTED_FUNCTION.findall(text)
    }


def _shell() -> Iterator[str]:
    yield "## Shell functions\n\nRackwright defines these bash functions before it runs a `Script`.\n"
    for file, title in _SHELL_LIBRARIES.items():
        items = (f"- `{usage}`. {description}" for usage, description in shell_functions(file).values())
        yield f"### {title}\n\n" + "\n".join(items) + "\n"


def render() -> str:
    package = griffe.load("rackwright", search_paths=[_PACKAGE.parent], allow_inspection=False)
    return "\n".join([_HEAD, *_python(package), *_shell()])
