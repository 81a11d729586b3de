"""What a release has offered stays. `RECORD_STATES=1` adds what is new and public to the record."""

import argparse
import importlib
import inspect
import json
import os
import pkgutil
import typing
from pathlib import Path

import pytest

from rackwright import cli
from rackwright_lab import cli as lab_cli
from stacks.reference.public import PUBLIC
from tests.unit.mocks import built
from tests.unit.test_examples import CONFIGS, ROOT, example_config

RECORD = Path(__file__).parents[1] / "released/api.json"


def arguments(function):
    """One that is optional also counts as that, so that making it required shows."""
    if hasattr(function, "model_rebuild"):
        function.model_rebuild()  # A model has no signature before its first use.
    for name, each in inspect.signature(function).parameters.items():
        if typing.get_origin(each.annotation) is typing.Unpack:
            for key in typing.get_args(each.annotation)[0].__annotations__:
                yield from (key, f"{key}?")
        elif name != "self":
            yield from [name] if each.default is each.empty else [name, f"{name}?"]


def public_names():
    for module, names in PUBLIC.items():
        for name, members in names.items():
            value, path = getattr(importlib.import_module(module), name), f"{module}.{name}"
            yield path, ["exists", *arguments(value)]
            if members:
                yield f"{path} has", members
            for member in members:
                if inspect.isfunction(method := getattr(value, member, None)):
                    yield f"{path}.{member}", arguments(method)


def recorded_names(recorded):
    """What the recorded classes and functions offer today. Release 0.2.0 recorded more than is public."""
    for path in (each for each in recorded if each.startswith("rackwright.")):
        value = pkgutil.resolve_name(path.removesuffix(" has"))
        if path.endswith(" has"):
            yield (
                path,
                [key for owner in value.__mro__ for key in (*inspect.get_annotations(owner), *vars(owner))],
            )
        else:
            yield path, ["exists", *arguments(value)]


def config_keys(schema, part, path):
    if "$ref" in part:
        name = part["$ref"].rpartition("/")[2]
        yield from config_keys(schema, schema["$defs"][name], path) if name[0].isupper() else ()
    inner = [*part.get("anyOf", ())[:1], part.get("items"), part.get("additionalProperties")]
    for each in (each for each in inner if isinstance(each, dict)):
        yield from config_keys(schema, each, path)
    for key, each in part.get("properties", {}).items():
        yield path, [key]
        yield from config_keys(schema, each, f"{path}.{key.removeprefix('rackwright:')}")
    yield from [(path, part["enum"])] if "enum" in part else []


def commands(parser):
    for action in parser._actions:
        yield parser.prog, action.option_strings or [action.dest]
        if isinstance(action, argparse._SubParsersAction):
            for each in action.choices.values():
                yield from commands(each)


def outputs():
    for file in CONFIGS:
        graph = built(example_config(file))
        yield f"outputs of {file.name}", graph.result
        yield "types", [each.request.type for each in graph.values() if not each.request.custom]


def by_path(*pairs):
    found = {}
    for path, names in pairs:
        found.setdefault(path, set()).update(names)
    return found


@pytest.fixture
def public():
    schema = json.loads((ROOT / "stacks/schema.json").read_text())
    return by_path(
        *public_names(),
        *config_keys(schema, schema["properties"]["config"], "config"),
        *commands(cli.parser()),
        *commands(lab_cli.parser()),
        *outputs(),
    )


def lacking(these, those):
    return {path: gone for path, names in these.items() if (gone := set(names) - set(those.get(path, ())))}


def test_nothing_has_gone_and_all_that_is_public_is_recorded(public):
    recorded = json.loads(RECORD.read_text())
    assert lacking(recorded, by_path(*public.items(), *recorded_names(recorded))) == {}
    if os.environ.get("RECORD_STATES"):
        both = sorted(by_path(*recorded.items(), *public.items()).items())
        lines = (f"{json.dumps(path)}: {json.dumps(sorted(names))}" for path, names in both)
        RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    assert lacking(public, json.loads(RECORD.read_text())) == {}, "Run this with RECORD_STATES=1"
