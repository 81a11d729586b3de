"""A JSON Schema of a stack's file. It admits the short forms, and leaves exact checks to the program."""

import inspect
import re
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from pydantic._internal._docs_extraction import extract_docstrings_from_cls
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from rackwright.clouds.openstack.settings import ServerOptions
from rackwright.config import Model, types
from stacks.kubernetes import Kubernetes
from stacks.kubespray import KubesprayStack
from stacks.openshift import OpenShiftStack
from stacks.salt import Salt
from stacks.swarm import DockerSwarm

PROGRAMS: dict[str, type[Model]] = {
    "kubernetes": Kubernetes,
    "kubespray": KubesprayStack,
    "openshift": OpenShiftStack,
    "salt": Salt,
    "swarm": DockerSwarm,
}
PREFIX = "rackwright:"


def _only(key: str) -> JsonSchemaValue:
    return {"type": "object", "properties": {key: {"type": "string"}}, "required": [key], "maxProperties": 1}


def _ref(name: str) -> JsonSchemaValue:
    return {"$ref": f"#/$defs/{name}"}


_FORMS: dict[str, JsonSchemaValue] = {
    "file": _only("file"),
    "digits": {"type": "string", "pattern": r"^\s*\d+\s*$"},
    "switch": {"enum": ["true", "false", "yes", "no", "on", "off"]},
    "short": {"type": ["string", "number", "boolean", "array"]},
    "any": {"anyOf": [{"type": "null"}, _only("secure")]},
}
_STAND_IN = "x-or"
"""Holds the other forms of a value until pydantic has resolved its own references."""


def _also(schema: JsonSchemaValue, *others: JsonSchemaValue | str) -> JsonSchemaValue:
    return {**schema, _STAND_IN: [*schema.get(_STAND_IN, ()), *others]}


def _widened(value: Any) -> Any:
    """The first of each `anyOf` is the value's full form."""
    if isinstance(value, list):
        return [_widened(item) for item in value]
    if not isinstance(value, dict):
        return value
    whole = {key: _widened(item) for key, item in value.items()}
    if not (others := whole.pop(_STAND_IN, None)):
        return whole
    notes = {key: whole.pop(key) for key in ("description", "default") if key in whole}
    forms = [
        whole["items"] if each == "item" else _ref(each) if isinstance(each, str) else each for each in others
    ]
    return notes | {"anyOf": [whole, *(form for at, form in enumerate(forms) if form not in forms[:at])]}


def _meanings(model: type[BaseModel]) -> dict[str, str]:
    owners = [each for each in reversed(model.__mro__) if issubclass(each, Model)]
    return {key: text for each in owners for key, text in extract_docstrings_from_cls(each, True).items()}


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def normalize_name(self, name: str) -> str:
        """Models that share a name are told apart by their package."""
        package = r"^rackwright\.(?:(?:addons|clouds|distributions|services)\.)?(\w+)\.\w+\."
        return super().normalize_name(re.sub(package, lambda found: found[1].title(), name))

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        default = schema.get("default")
        is_plain = isinstance(default, str | int) and default != ""
        return self.generate_inner(schema["schema"]) | ({"default": default} if is_plain else {})

    def int_schema(self, schema: core_schema.IntSchema) -> JsonSchemaValue:
        return _also(super().int_schema(schema), "digits")

    def bool_schema(self, schema: core_schema.BoolSchema) -> JsonSchemaValue:
        return _also(super().bool_schema(schema), "switch")

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        values = self.generate_inner(schema["values_schema"])
        return {"type": "object", "additionalProperties": _also(values, "any") if values else True}

    def function_plain_schema(self, schema: core_schema.PlainValidatorFunctionSchema) -> JsonSchemaValue:
        return {"type": ["string", "integer"]}

    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> JsonSchemaValue:
        inner, function = self.generate_inner(schema["schema"]), schema["function"]["function"]
        if function is types.given_items:
            return _also(inner | {"items": _also(inner["items"], "any")}, "item")
        if function is types.as_text:
            return {"type": ["string", "integer", "boolean"]}
        if function is types.as_word and "enum" in inner and _STAND_IN not in inner:
            return inner
        if function is types.inline:
            return _also(inner, "file")
        if inspect.ismethod(function) and "properties" in inner:
            return inner
        if inner.get("type") == "object" and "properties" not in inner:
            return _also(inner, "short", "file")
        return _also(inner, "short", *([{"type": "object"}] if inner.get("type") == "string" else []))

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        model, whole = schema["cls"], super().model_schema(schema)
        whole.pop("title", None)
        whole.pop("description", None)
        meanings = _meanings(model)
        for key, each in whole["properties"].items():
            meaning = {"description": " ".join(meanings[key].split())} if key in meanings else {}
            whole["properties"][key] = _also(each | meaning, "any")
        # Files may supply what is required, and the editor cannot see those.
        whole["x-required"] = whole.pop("required", [])
        if model.expand.__func__ is vars(Model)["expand"].__func__:
            return _also(whole, "file")
        for other, key in model.other_keys.items():
            whole["properties"][other] = whole["properties"][key] | {"description": f"The same as `{key}`."}
        return _also(whole, "short", "file")


def _stack_keys(definitions: dict[str, Any], roots: Mapping[str, str]) -> dict[str, Any]:
    keys: dict[str, Any] = {
        "program": {
            "description": "The kind of environment that the stack builds.",
            "default": "kubernetes",
            "enum": list(PROGRAMS),
        }
    }
    for name in roots.values():
        keys |= definitions.pop(name)["anyOf"][0]["properties"]
    variables = "Variables of an existing playbook that provisions a Kubespray cluster"
    keys["playbook_variables"] = {
        "description": f"{variables}, as the path of a YAML file.",
        "type": "string",
    }
    for section in "kubernetes", "awx", "ssh_keypair", "kansible":
        keys[section] = {"description": f"{variables}: its section `{section}`.", "type": "object"}
    return keys


def build() -> dict[str, Any]:
    models: list[type[BaseModel]] = [*PROGRAMS.values(), ServerOptions]
    references, found = models_json_schema(
        [(each, "validation") for each in models], schema_generator=_Generator
    )
    definitions = _widened(found["$defs"])
    roots = {
        name: references[model, "validation"]["$ref"].rpartition("/")[2] for name, model in PROGRAMS.items()
    }
    keys = {PREFIX + key: each for key, each in _stack_keys(definitions, roots).items()}
    for each in definitions.values():
        properties = each.get("anyOf", [each])[0]["properties"]
        if "cloud_options" in properties:
            properties["cloud_options"]["anyOf"][0] = _ref("ServerOptions")
    # Pulumi's own keys, and those of providers, stand beside ours.
    config = {
        "type": ["object", "null"],
        "properties": keys,
        "patternProperties": {f"^(?!{PREFIX})": True},
        "additionalProperties": False,
    }
    return {
        "$schema": _Generator.schema_dialect,
        "title": "A Rackwright stack",
        "type": "object",
        "properties": {"config": config},
        "$defs": definitions | _FORMS,
    }
