"""The schema as a page of tables."""

import json
from collections.abc import Mapping
from typing import Any

Schema = Mapping[str, Any]

_HEAD = """# Config reference

`make reference` writes this page, and the [schema for editors](stacks.md#in-an-editor), from the models.
A component takes the keys of its section as arguments. The other pages say what they do together.
"""
_WORDS = {"string": "text", "integer": "number", "number": "number", "boolean": "true or false"}


def _full(schema: Schema) -> Schema:
    return _full(schema["anyOf"][0]) if "anyOf" in schema else schema


def _kind(schema: Schema, linked: list[str]) -> str:
    full = _full(schema)
    if "$ref" in full:
        linked.append(name := full["$ref"].rpartition("/")[2])
        return f"[{name}](#{name.lower()})"
    if "enum" in full:
        return ", ".join(f"`{each}`" for each in full["enum"])
    kind = full.get("type", "string")
    if kind == "array":
        return f"list of {_kind(full['items'], linked)}"
    if kind == "object":
        values = full.get("additionalProperties", True)
        return "mapping" if values is True else f"mapping to {_kind(values, linked)}"
    takes_file = {"$ref": "#/$defs/file"} in schema.get("anyOf", ())
    return _WORDS[kind if isinstance(kind, str) else kind[0]] + " or `{file: path}`" * takes_file


def _table(title: str, section: Schema, linked: list[str]) -> str:
    rows = [f"## {title}", "", "| Key | Takes | Default | Meaning |", "|---|---|---|---|"]
    for key, each in section["properties"].items():
        default = "required" if key in section.get("x-required", ()) else ""
        if "default" in each:
            default = f"`{json.dumps(each['default']).strip(chr(34))}`"
        rows.append(f"| `{key}` | {_kind(each, linked)} | {default} | {each.get('description', '')} |")
    return "\n".join(rows) + "\n"


def render(schema: Schema) -> str:
    """Each section follows the first that names it."""
    tables: dict[str, str] = {}

    def add(title: str, section: Schema) -> None:
        linked: list[str] = []
        tables[title] = _table(title, section, linked)
        for name in linked:
            if name not in tables:
                add(name, _full(schema["$defs"][name]))

    add("A stack", schema["properties"]["config"])
    return "\n".join([_HEAD, *tables.values()])
