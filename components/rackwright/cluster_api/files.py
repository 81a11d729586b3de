"""Parses the objects in Cluster API YAML files, and collects every problem with its path."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from rackwright.cluster_api.schema import Cluster, Machine, MachineDeployment
from rackwright.config import ConfigError, Model, Problem, parse
from rackwright.config.documents import load_yaml
from rackwright.config.types import read_file

M = TypeVar("M", bound=Model)

_PLACEHOLDER = re.compile(r"<[^<>]+>|\$\{\w+\}|\$[A-Z][A-Z_]+")
_FREE_FORM = ("labels", "serverMetadata")
"""The keys whose mappings hold the user's own data, in which an empty string is a real value."""


def _below(path: str, key: object) -> str:
    """Return the path of a key inside the value at `path`."""
    return f"{path}{key}" if path.endswith(":") else f"{path}.{key}"


def _placeholders(value: Any, path: str) -> Iterator[Problem]:
    """Yield a problem for each template placeholder, such as `<name>` or `$NAME`, that was not filled in."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _placeholders(item, _below(path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _placeholders(item, f"{path}[{index}]")
    elif isinstance(value, str) and _PLACEHOLDER.fullmatch(value.strip()):
        yield Problem(path, f"{value} is a placeholder. Fill it in, or remove the key")


def _without_blanks(value: Any) -> Any:
    """Remove the keys whose value is an empty string, which the provider's templates use to mean unset."""
    if isinstance(value, dict):
        return {k: v if k in _FREE_FORM else _without_blanks(v) for k, v in value.items() if v != ""}
    return [_without_blanks(item) for item in value] if isinstance(value, list) else value


class Reader:
    """Reads Cluster API files. It collects errors in `problems`, so that all can be reported together."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []

    def _objects(self, file: Path) -> Iterator[tuple[str, Any]]:
        """Yield each object of a file with its path. A document is one object, a list, or has `items`."""
        try:
            documents = load_yaml(read_file(file), as_text=True)
        except ValueError as error:
            self.problems.append(Problem(file.name, str(error)))
            return
        if not documents:
            self.problems.append(Problem(file.name, "it is empty"))
        for number, document in enumerate(documents, 1):
            path = f"{file.name}:" if len(documents) == 1 else f"{file.name}, document {number}:"
            if isinstance(document, dict) and "items" in document:
                for key in document.keys() - {"apiVersion", "kind", "metadata", "items"}:
                    self.problems.append(
                        Problem(_below(path, key), "this key is at the same level as items. Indent it")
                    )
                path, document = f"{path}items", document["items"] or []
            if isinstance(document, list):
                yield from ((f"{path}[{index}]", item) for index, item in enumerate(document))
            else:
                yield path, document

    def _parsed(self, model: type[M], path: str, data: Any) -> Iterator[tuple[str, M]]:
        """Yield the object as a model if it is valid, and record its problems."""
        placeholders = list(_placeholders(data, path))
        self.problems += placeholders
        try:
            yield path, parse(model, _without_blanks(data), path)
        except ConfigError as error:
            reported = {problem.path for problem in placeholders}
            self.problems += [each for each in error.problems if each.path not in reported]

    def clusters(self, file: Path) -> list[Cluster]:
        """Return the valid Cluster objects in a file."""
        return [found for path, data in self._objects(file) for _, found in self._parsed(Cluster, path, data)]

    def machines(self, file: Path) -> list[tuple[str, Machine | MachineDeployment]]:
        """Return the valid Machine, MachineSet and MachineDeployment objects in a file, with their paths."""
        found: list[tuple[str, Machine | MachineDeployment]] = []
        for path, data in self._objects(file):
            if isinstance(data, dict) and data.get("kind") in ("MachineDeployment", "MachineSet"):
                found += self._parsed(MachineDeployment, path, data)
            else:
                found += self._parsed(Machine, path, data)
        return found
