"""Checks settings for kubeadm, the kubelet and kube-proxy against those programs' fields and types.

The fields are listed in schemas.yaml. `kubeadm config validate` checks the values later, on a control node.
"""

import difflib
import functools
import re
from collections.abc import Mapping
from importlib import resources
from typing import Any

import yaml
from pulumi import Output
from pydantic import TypeAdapter, ValidationError
from pydantic_core import InitErrorDetails, PydanticCustomError

from rackwright.config.model import Unknown, is_empty, spelling
from rackwright.config.types import as_text, listed

NEWEST_KNOWN_MINOR = 37
"""The last minor release of Kubernetes whose fields are in schemas.yaml."""
_API_VERSIONS = {
    "ClusterConfiguration": ("kubeadm.k8s.io/v1beta4", "kubeadm.k8s.io/v1beta3"),
    "KubeletConfiguration": ("kubelet.config.k8s.io/v1beta1",),
    "KubeProxyConfiguration": ("kubeproxy.config.k8s.io/v1alpha1",),
}
_DURATION = re.compile(r"0|[+-]?((\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h))+")
_FLAG_LIST = [{"name": "text", "value": "text"}]
_NUMBERS: dict[str, tuple[type, str]] = {
    "boolean": (bool, "Give true or false"),
    "integer": (int, "Give a whole number"),
    "number": (float, "Give a number"),
}

_Location = tuple[str | int, ...]


@functools.cache
def fields_of(kind: str) -> dict[str, Any]:
    """Return the fields of a kind of document, with their types."""
    text = resources.files(__package__).joinpath("schemas.yaml").read_text(encoding="utf-8")
    fields: dict[str, Any] = yaml.safe_load(text)[kind]
    return fields


def _scalar(value: Any, kind: str) -> Any:
    """Return a value as the type that Go expects. One that has it already is returned as it is."""
    if kind in _NUMBERS:
        wanted, advice = _NUMBERS[kind]
        if isinstance(value, bool) and wanted is not bool:
            raise ValueError(advice)
        try:
            converted: Any = TypeAdapter(wanted).validate_python(value)
        except ValidationError:
            raise ValueError(advice) from None
        return converted if isinstance(value, str) or wanted is bool else value
    if not isinstance(text := as_text(value), str):
        raise ValueError("Give text")
    if kind == "duration" and not _DURATION.fullmatch(text):
        raise ValueError("Give a time with its unit, such as 30s, 5m or 24h")
    if "|" in kind and text and text.lower() not in kind.split("|"):
        raise ValueError(f"Use one of: {kind.replace('|', ', ')}")
    return text.lower() if "|" in kind else text


class _Checker:
    """Mends what has only one meaning, such as `max_pods: "200"`, and collects the other errors."""

    def __init__(self, *, passes_unknown_keys: bool) -> None:
        self._passes_unknown_keys = passes_unknown_keys
        self.errors: list[InitErrorDetails] = []

    def _fail(self, where: _Location, value: Any, message: str) -> None:
        error = PydanticCustomError("kubernetes_schema", "{message}", {"message": message})
        self.errors.append({"type": error, "loc": where, "input": value})

    def mended(self, value: Any, schema: Any, where: _Location) -> Any:
        if value is None or schema == "any" or isinstance(value, Output):
            return value
        if is_empty(value) and not (schema == "text" or "|" in schema):
            return None
        if schema == "flags":
            return value if isinstance(value, Mapping) else self.mended(value, _FLAG_LIST, where)
        if isinstance(schema, list):
            return [self.mended(item, schema[0], (*where, at)) for at, item in enumerate(listed(value))]
        try:
            return self._mapping(value, schema, where) if isinstance(schema, dict) else _scalar(value, schema)
        except ValueError as error:
            self._fail(where, value, str(error))
            return value

    def _mapping(self, value: Any, schema: Mapping[str, Any], where: _Location) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            raise ValueError("Give a mapping of keys to values")
        if "*" in schema:
            return {key: self.mended(item, schema["*"], (*where, key)) for key, item in value.items()}
        fields, mended = {spelling(name): name for name in schema}, {}
        for key, item in value.items():
            field = fields.get(spelling(key))
            if field in mended:
                raise ValueError(f"{field} is given twice, in different spellings. Keep one")
            if field:
                mended[field] = self.mended(item, schema[field], (*where, key))
            elif self._passes_unknown_keys or item is None:
                mended[key] = item
            else:
                near = difflib.get_close_matches(spelling(key), fields, n=1, cutoff=0.7)
                advice = f"Did you mean {fields[near[0]]}?" if near else "Remove it"
                self._fail((*where, str(key)), Unknown(advice), advice)
        return mended


def checked(document: Mapping[str, Any], kind: str, *, is_newer: bool) -> dict[str, Any]:
    """Return a document with the spelling and types that Kubernetes takes, or raise pydantic's error.

    `is_newer` says that the release is later than `NEWEST_KNOWN_MINOR`, and may have more fields.
    """
    if document.get("kind") not in (None, kind):
        raise ValueError(f"This document is of the kind {document['kind']}. Give a {kind}")
    if document.get("apiVersion") not in (None, *_API_VERSIONS[kind]):
        raise ValueError(f"Give a {kind} with the apiVersion {_API_VERSIONS[kind][0]}")
    checker = _Checker(passes_unknown_keys=is_newer)
    mended: dict[str, Any] = checker.mended(
        document, {"apiVersion": "text", "kind": "text", **fields_of(kind)}, ()
    )
    if checker.errors:
        raise ValidationError.from_exception_data(kind, checker.errors)
    return mended
