"""The environment variables of a container or a compose file."""

from pathlib import Path
from typing import Annotated, Any, Self

from pulumi import Input, Output
from pydantic import Field, field_validator, model_validator

from rackwright.config import Model
from rackwright.config.files import named_file, read_file
from rackwright.config.types import Deferred, Text, given_items, matching, with_empty_text

_Variable = Annotated[Text, matching(r"[^\s=\x00]+", "A variable's name cannot have a space or = in it")]


def _env_file(path: Path) -> list[str]:
    """Return the `NAME=value` lines of a file in the format of `docker run --env-file`."""
    lines = [line.strip() for line in read_file(path).splitlines()]
    lines = [line for line in lines if line and not line.startswith("#")]
    for name, _, value in (line.partition("=") for line in lines):
        if value.startswith(("'", '"')) or " #" in value:
            raise ValueError(
                f"In {path}, the value of {name} has quotes or a comment, which docker run keeps and Compose "
                "drops. Remove them, or give the variables as YAML"
            )
    return lines


class WithEnvironment(Model):
    """The base of settings that take environment variables."""

    environment: dict[_Variable, Deferred[Text]] = Field(default_factory=dict)
    """Environment variables, as a mapping, a list of `NAME=value`, or a `.env` or YAML file."""
    secret_environment: dict[_Variable, Deferred[Text]] = Field(default_factory=dict)
    """Environment variables whose values are secret. They are masked in the output of steps."""

    @field_validator("environment", "secret_environment", mode="before")
    @classmethod
    def _from_compose_form(cls, given: Any) -> Any:
        """Accept both forms of a compose file: a list of `NAME=value`, or a mapping in which no value means
        "".
        """
        if (file := named_file(given)) and file.name.lower().endswith(".env"):
            given = _env_file(file)
        if not isinstance(given := with_empty_text(given), list | tuple):
            return given
        given = given_items(given)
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
