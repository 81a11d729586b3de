"""What a release has offered stays. `RECORD_STATES=1` adds what is new to the record."""

import argparse
import importlib
import inspect
import json
import os
import typing
from pathlib import Path

import pytest

from rackwright import cli
from rackwright_lab import cli as lab_cli
from tests.unit.mocks import built
from tests.unit.test_examples import CONFIGS, ROOT, example_config

RECORD = Path(__file__).parents[1] / "released/api.json"
MODULES = "", ".clouds", ".cluster_api", ".dns", ".kubeadm", ".kubespray", ".openshift", ".remote", ".swarm"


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


def python_names():
    for module in (importlib.import_module(f"rackwright{each}") for each in MODULES):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            yield path, ["exists", *arguments(value)]
            ours = [
                each for each in getattr(value, "__mro__", ()) if each.__module__.startswith("rackwright")
            ]
            for owner in ours:
                public = (key for key in {**inspect.get_annotations(owner), **vars(owner)} if key[0] != "_")
                for key in (key for key in public if not key.startswith("model_")):
                    yield f"{path} has", [key]
                    if inspect.isfunction(method := getattr(value, key, None)):
                        yield f"{path}.{key}", arguments(method)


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


@pytest.fixture
def today():
    schema, found = json.loads((ROOT / "stacks/schema.json").read_text()), {}
    for path, names in (
        *python_names(),
        *config_keys(schema, schema["properties"]["config"], "config"),
        *commands(cli.parser()),
        *commands(lab_cli.parser()),
        *outputs(),
    ):
        found.setdefault(path, set()).update(names)
    return found


def lacking(these, those):
    return {path: gone for path, names in these.items() if (gone := set(names) - set(those.get(path, ())))}


def test_nothing_has_gone_and_all_is_recorded(today):
    recorded = json.loads(RECORD.read_text())
    assert lacking(recorded, today) == {}
    if os.environ.get("RECORD_STATES"):
        lines = (f"{json.dumps(path)}: {json.dumps(sorted(names))}" for path, names in sorted(today.items()))
        RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    assert lacking(today, json.loads(RECORD.read_text())) == {}, "Run this with RECORD_STATES=1"
