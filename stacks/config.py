"""Reading a stack's config."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pulumi
import yaml

from rackwright._engine.config import all_config, is_secret_key
from rackwright.config import Model
from rackwright.config.model import spelling

_FREE_FORM = {
    "labels",
    "metadata",
    "values",
    "secrets",
    "nodes",
    "replace",
    "pools",
    "volumes",
    "dynamic",
    "certificates",
}


def root() -> str:
    return f"{pulumi.get_project()}:"


def _value(text: str) -> Any:
    """Pulumi passes structures as JSON, and all else as it was typed."""
    with suppress(json.JSONDecodeError):
        if isinstance(parsed := json.loads(text), dict | list):
            return parsed
    return text or None


def read() -> dict[str, Any]:
    """Every key of this project, so that a misspelt one is noticed."""
    return {
        key.removeprefix(root()): _value(text) for key, text in all_config().items() if key.startswith(root())
    }


def _secure(stored: Any, value: Any) -> Iterator[str]:
    if isinstance(stored, Mapping) and list(stored) == ["secure"]:
        yield from [value.strip()] if isinstance(value, str) and value.strip() else []
    elif isinstance(stored, Mapping) and isinstance(value, Mapping):
        for key, item in stored.items():
            yield from _secure(item, value.get(key))
    elif isinstance(stored, list) and isinstance(value, list):
        for pair in zip(stored, value, strict=False):
            yield from _secure(*pair)


def secrets(settings: Mapping[str, Any]) -> set[str]:
    """Pulumi says only which top-level keys hold one. The stack's file says where."""
    keys = [key for key in settings if is_secret_key(root() + key)]
    found = {settings[key] for key in keys if isinstance(settings[key], str)}
    for file in Path().glob(f"Pulumi.{pulumi.get_stack()}.y*ml") if keys else ():
        stored = yaml.load(file.read_bytes(), yaml.BaseLoader).get("config") or {}
        for key in keys:
            found.update(_secure(stored.get(root() + key, stored.get(key)), settings[key]))
    return found


def arguments(section: Model, base: type[Model] | None = None) -> dict[str, Any]:
    """The settings that were given, as a component takes them. `base` leaves out what a stack has added."""
    known = (base or type(section)).model_fields
    return {name: getattr(section, name) for name in section.model_fields_set if name in known}


def overlay(base: Any, over: Any, exact: bool = False) -> Any:
    """Mappings merge, in whichever spelling their keys are. Otherwise `over` wins."""
    if not (isinstance(base, Mapping) and isinstance(over, Mapping)):
        return base if over is None else over
    merged = dict(base)
    for key, value in over.items():
        same = key if exact else next((each for each in base if spelling(each) == spelling(key)), key)
        merged[key] = overlay(merged.pop(same, None), value, spelling(key) in _FREE_FORM)
    return merged
