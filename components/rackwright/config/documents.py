"""Loads YAML strictly, and merges mappings."""

from collections.abc import Mapping
from itertools import chain
from typing import Any, ClassVar

import yaml

_MAX_VALUES = 1_000_000


def _size(node: yaml.Node, known: dict[yaml.Node, int]) -> int:
    """Count a node's values with all aliases expanded. A node that contains itself exceeds the limit."""
    if isinstance(node, yaml.CollectionNode) and node not in known:
        known[node] = _MAX_VALUES + 1
        parts = chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
        known[node] = 1 + sum(_size(part, known) for part in parts)
    return known.get(node, 1)


class _Loader(yaml.SafeLoader):
    """A safe loader that also refuses duplicate keys, and aliases that expand to too many values."""

    def construct_document(self, node: yaml.Node) -> Any:
        if _size(node, {}) > _MAX_VALUES:
            raise ValueError(f"Its aliases are recursive, or expand to more than {_MAX_VALUES} values")
        return super().construct_document(node)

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
    """Merge two mappings recursively. Lists are concatenated, and for any other value `over` wins."""
    merged = dict(base)
    for key, value in over.items():
        below = merged.get(key)
        if isinstance(below, Mapping) and isinstance(value, Mapping):
            merged[key] = merge(below, value)
        elif isinstance(below, list) and isinstance(value, list | tuple):
            merged[key] = [*below, *value]
        else:
            merged[key] = value
    return merged
