"""The variables that a container or a compose file is given."""

from collections.abc import Mapping
from typing import Any, Self

from pulumi import Input, Output
from pydantic import Field, field_validator, model_validator

from rackwright.config import Model
from rackwright.config.types import Deferred, Text
from rackwright.nodes.membership import Variable


class WithEnvironment(Model):
    environment: dict[Variable, Deferred[Text]] = Field(default_factory=dict)
    secret_environment: dict[Variable, Deferred[Text]] = Field(default_factory=dict)
    """These are masked in what a step prints."""

    @field_validator("environment", "secret_environment", mode="before")
    @classmethod
    def _as_compose_has_it(cls, given: Any) -> Any:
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
        return dict(sorted((self.environment | self.secret_environment).items()))

    @property
    def hidden(self) -> list[Input[str]]:
        """As an argument of a request, this has them masked."""
        return [Output.secret(value) for value in self.secret_environment.values()]
