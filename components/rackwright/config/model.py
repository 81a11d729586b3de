"""The base class of all settings models."""

import difflib
from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, model_validator

from rackwright.config.files import named_file, section_in


def spelling(key: object) -> str:
    """Normalise a key, so that `tags_any`, `tagsAny`, `TagsAny` and `tags-any` compare equal."""
    return str(key).strip().replace("_", "").replace("-", "").lower()


def is_empty(value: object) -> bool:
    """Return whether a value is None or blank text, as a setting is that has not been filled in."""
    return value is None or (isinstance(value, str) and not value.strip())


class Unknown:
    """Replaces the value of an unknown key, and carries the advice for the error message.

    The real value is dropped, because it may be a secret under a misspelt name.
    """

    def __init__(self, advice: str) -> None:
        self.advice = advice


class Model(BaseModel):
    """The base class of settings: a frozen pydantic model that rejects unknown keys.

    A key may be in snake, camel, Pascal or kebab case. A key whose value is empty counts as left out.
    `{file: path}` in place of the whole mapping reads it from a YAML file.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, defer_build=True)
    other_keys: ClassVar[Mapping[str, str]] = {}
    """The extra keys that `expand` accepts, each with the field that it maps to."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        """Turn a short form, such as a bare name, into the full mapping.

        Models with a short form override it.
        """
        return data

    @model_validator(mode="before")
    @classmethod
    def _normalise(cls, data: Any) -> Any:
        """Map each key to its field, drop empty values, and mark unknown keys with a suggestion."""
        data = cls.expand(data)
        if (file := named_file(data)) and "file" not in cls.model_fields:
            data = cls.expand(section_in(file))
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
                if near:
                    advice = f"Did you mean {fields[near[0]]}?"
                elif known:
                    advice = f"Use: {known}"
                else:
                    advice = "Remove it"
                clean[str(key)] = Unknown(advice)
            elif typed.setdefault(field, key) != key:
                raise ValueError(f"{typed[field]} and {key} are the same setting. Keep one")
            elif not is_empty(value) or (value is not None and cls.model_fields[field].is_required()):
                clean[field] = value
        return clean

    def chosen(self, *names: str) -> dict[str, Any]:
        """Return the named settings, or all of them, that differ from their defaults, as plain data.

        Digests are computed from this, so a release that adds a setting changes no digest.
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
