"""The environment variables of a container or a compose file."""

from collections.abc import Mapping
from typing import Any, Self

from pulumi import Input, Output
from pydantic import Field, field_validator, model_validator

from rackwright.config import Model
from rackwright.config.types import Deferred, Text
from rackwright.nodes.membership import Variable


class WithEnvironment(Model):
    """The base of settings that take environment variables."""

    environment: dict[Variable, Deferred[Text]] = Field(default_factory=dict)
    """Environment variables, as a mapping or a list of `NAME=value`."""
    secret_environment: dict[Variable, Deferred[Text]] = Field(default_factory=dict)
    """Environment variables whose values are secret. They are masked in the output of steps."""

    @field_validator("environment", "secret_environment", mode="before")
    @classmethod
    def _from_compose_form(cls, given: Any) -> Any:
        """Accept both forms of a compose file: a list of `NAME=value`, or a mapping in which no value means
        "".
        """
        if isinstance(given, Mapping):
            return {name: "" if value is None else value for name, value in given.items()}
        if not isinstance(given, list | tuple):
            return given
        if not all(isinstance(item, str) and "=" in item for item in given):
            raise ValueError("Write each as NAME=value")
        if len(pairs := dict(item.split("=", 1) for item in given)) < len(given):
            raise ValueError("A variable is given twice. Keep one")
        return pairs

    @model_validator(mode="after")
    def _in_one_place(self) -> Self:
        if both := self.environment.keys() & self.secret_environment.keys():
            raise ValueError(f"{', '.join(sorted(both))} is in environment and secret_environment. Keep one")
        return self

    @property
    def variables(self) -> dict[str, Input[str]]:
        """All variables, plain and secret, sorted by name."""
        return dict(sorted((self.environment | self.secret_environment).items()))

    @property
    def hidden(self) -> list[Input[str]]:
        """The secret values. Passing them as an argument of a controller request masks them in its output."""
        return [Output.secret(value) for value in self.secret_environment.values()]
