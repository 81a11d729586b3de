"""Reads a stack's config, finds the secrets in it, and turns its sections into components' arguments."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pulumi
import yaml

from rackwright._engine.config import all_config, is_secret_key
from rackwright.config import Model, refuse
from rackwright.config.files import named_file, section_in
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
    "dns",
    "certbot",
    "minions",
    "helm",
    "manifests",
}
"""The settings whose own keys are chosen by the user, so that `overlay` must match those keys exactly."""


def root() -> str:
    """Return the prefix of this project's config keys, such as `rackwright:`."""
    return f"{pulumi.get_project()}:"


def _value(text: str) -> Any:
    """Parse one config value. Pulumi passes mappings and lists as JSON, and everything else as it was
    typed.
    """
    with suppress(json.JSONDecodeError):
        if isinstance(parsed := json.loads(text), dict | list):
            return parsed
    return text or None


def read() -> dict[str, Any]:
    """Return all config keys of this project without their prefix.

    It reads every key, and not only the known ones, so that a misspelt key is refused.
    """
    return {
        key.removeprefix(root()): _value(text) for key, text in all_config().items() if key.startswith(root())
    }


def _secure(stored: Any, value: Any) -> Iterator[str]:
    """Yield each text in `value` whose counterpart in the stack's file, `stored`, is a `secure:` entry."""
    if isinstance(stored, Mapping) and list(stored) == ["secure"]:
        if isinstance(value, str) and value.strip():
            yield value.strip()
    elif isinstance(stored, Mapping) and isinstance(value, Mapping):
        for key, item in stored.items():
            yield from _secure(item, value.get(key))
    elif isinstance(stored, list) and isinstance(value, list):
        for pair in zip(stored, value, strict=False):
            yield from _secure(*pair)


def secrets(settings: Mapping[str, Any]) -> set[str]:
    """Return the texts in the config that are secrets.

    Pulumi says only which top-level keys contain a secret. The stack's file shows where inside them it is.
    """
    keys = [key for key in settings if is_secret_key(root() + key)]
    found = {settings[key] for key in keys if isinstance(settings[key], str)}
    for file in Path().glob(f"Pulumi.{pulumi.get_stack()}.y*ml") if keys else ():
        stored = yaml.load(file.read_bytes(), yaml.BaseLoader).get("config") or {}
        for key in keys:
            found.update(_secure(stored.get(root() + key, stored.get(key)), settings[key]))
    return found


def arguments(section: Model, base: type[Model] | None = None) -> dict[str, Any]:
    """Return the settings that a section sets, as keyword arguments for its component.

    Pass the component's own model as `base` to leave out the keys that only a stack's config has.
    """
    known = (base or type(section)).model_fields
    return {name: getattr(section, name) for name in section.model_fields_set if name in known}


def from_file(section: Any) -> Any:
    """Return what the YAML file holds if a section is `{file: path}`, and otherwise the section itself."""
    if not (file := named_file(section)):
        return section
    try:
        return section_in(file)
    except ValueError as error:
        refuse(str(file), str(error))


def overlay(base: Any, over: Any, exact: bool = False) -> Any:
    """Merge `over` into `base` recursively. Unless both are mappings, `over` wins if it is not None.

    Keys match in any spelling, such as `allow_from` and `allowFrom`, unless `exact` is set.
    """
    if not (isinstance(base, Mapping) and isinstance(over, Mapping)):
        return base if over is None else over
    if base and not named_file(base):
        over = from_file(over)
    if not isinstance(over, Mapping):
        return over
    merged = dict(base)
    for key, value in over.items():
        same = key if exact else next((each for each in base if spelling(each) == spelling(key)), key)
        merged[key] = overlay(merged.pop(same, None), value, spelling(key) in _FREE_FORM)
    return merged
