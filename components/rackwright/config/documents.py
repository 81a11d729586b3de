"""Loads YAML strictly, and merges mappings."""

import json
from collections.abc import Mapping
from itertools import chain
from typing import Any, ClassVar, NamedTuple, NoReturn

import yaml

_MAX_VALUES = 1_000_000
_MAX_REPEATED_CHARACTERS = 4_000_000


class _Size(NamedTuple):
    values: int
    characters: int


def _size(node: yaml.Node, known: dict[yaml.Node, _Size]) -> _Size:
    """Measure a node with all aliases expanded. A node that contains itself exceeds the limit."""
    if not isinstance(node, yaml.CollectionNode):
        return _Size(1, len(node.value))
    if node not in known:
        known[node] = _Size(_MAX_VALUES + 1, 0)
        parts = chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
        sizes = [_size(part, known) for part in parts]
        known[node] = _Size(1 + sum(each.values for each in sizes), sum(each.characters for each in sizes))
    return known[node]


class _Loader(yaml.SafeLoader):
    """A safe loader that also refuses duplicate keys, and aliases that expand to too much."""

    def construct_document(self, node: yaml.Node) -> Any:
        size = _size(node, {})
        if size.values > _MAX_VALUES:
            raise ValueError(f"Its aliases are recursive, or expand to more than {_MAX_VALUES} values")
        typed = node.end_mark.index - node.start_mark.index
        if size.characters - typed > _MAX_REPEATED_CHARACTERS:
            raise ValueError(f"Its aliases expand to more than {_MAX_REPEATED_CHARACTERS} characters")
        return super().construct_document(node)

    def construct_undefined(self, node: yaml.Node) -> NoReturn:
        cause = f"Line {node.start_mark.line + 1} has the tag {node.tag}"
        if node.tag == "!vault":
            raise ValueError(f"{cause}, which only Ansible can decrypt. Move the value to secret_variables")
        raise ValueError(f"{cause}, which belongs to another program. Write the value out")

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.tag != "tag:yaml.org,2002:merge":
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"{key.value} is given twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


_Loader.add_constructor(None, _Loader.construct_undefined)


class _TextLoader(_Loader):
    """A loader that leaves numbers, booleans and dates as strings."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def load_yaml(text: str, *, as_text: bool = False) -> list[Any]:
    """Return the documents of a YAML text that are not empty, or raise a ValueError.

    With `as_text`, scalars such as `1.30`, `007` and `no` stay strings, exactly as they were typed.
    """
    try:
        return [
            found for found in yaml.load_all(text, _TextLoader if as_text else _Loader) if found is not None
        ]
    except yaml.MarkedYAMLError as error:
        # PyYAML's own message quotes the line, which may contain a secret.
        line = f" in line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ValueError(f"This is not valid YAML{line}: {error.problem}") from None
    except RecursionError:
        raise ValueError("This YAML is nested too deeply") from None
    except yaml.reader.ReaderError as error:
        raise ValueError(f"This is not valid YAML: {error.reason}") from None


def merge(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """Merge two mappings recursively. Lists are concatenated, and for any other value `over` wins.

    A key without a value in `over` leaves that of `base` alone.
    """
    merged = dict(base)
    for key, value in over.items():
        below = merged.get(key)
        if isinstance(below, Mapping) and isinstance(value, Mapping):
            merged[key] = merge(below, value)
        elif isinstance(below, list) and isinstance(value, list | tuple):
            merged[key] = [*below, *value]
        elif value is not None or key not in merged:
            merged[key] = value
    return merged


def without_nulls(value: Any) -> Any:
    """Return a document without the keys and list items that have no value, at any depth."""
    if isinstance(value, Mapping):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [without_nulls(item) for item in value if item is not None]
    return value


def as_json_data(document: Any) -> Any:
    """Return a document with text in the place of what JSON lacks. YAML reads 2027-01-31 as a date."""
    return json.loads(json.dumps(document, default=str))
