"""The base of all settings."""

import difflib
from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, model_validator


def spelling(key: object) -> str:
    """What `tags_any`, `tagsAny`, `TagsAny` and `tags-any` have in common."""
    return str(key).strip().replace("_", "").replace("-", "").lower()


class Unknown:
    """Stands for the value of an unknown key, which may be a secret under a misspelt name."""

    def __init__(self, advice: str) -> None:
        self.advice = advice


class Model(BaseModel):
    """Takes keys in any common spelling, and a key with no value as one left out."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, defer_build=True)
    other_keys: ClassVar[Mapping[str, str]] = {}
    """Keys that `expand` takes, with the field that each stands for."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        """Turn a short form, such as a bare name, into the mapping that it stands for."""
        return data

    @model_validator(mode="before")
    @classmethod
    def _normalise(cls, data: Any) -> Any:
        data = cls.expand(data)
        if not isinstance(data, Mapping):
            return data
        fields = {spelling(name): name for name in cls.model_fields}
        typed: dict[str, object] = {}
        clean: dict[str, Any] = {}
        for key, value in data.items():
            field = fields.get(spelling(key))
            if field is None:
                near = difflib.get_close_matches(spelling(key), fields, n=1, cutoff=0.7)
                known = ", ".join(cls.model_fields)
                clean[str(key)] = Unknown(
                    f"Did you mean {fields[near[0]]}?" if near else f"Use: {known}" if known else "Remove it"
                )
            elif typed.setdefault(field, key) != key:
                raise ValueError(f"{typed[field]} and {key} are the same setting. Keep one")
            elif value is not None:
                clean[field] = value
        return clean

    def chosen(self, *names: str) -> dict[str, Any]:
        """The named settings (or all) that differ from their defaults, as plain data.

        Digests are made of this, so that a release which adds a setting changes none.
        """
        fields = type(self).model_fields
        return {
            name: _plain(getattr(self, name))
            for name in names or fields
            if getattr(self, name) != fields[name].get_default(call_default_factory=True)
        }


def _plain(value: Any) -> Any:
    if isinstance(value, Model):
        return value.chosen()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
