"""Reports every problem of a config at once, each with the path of its setting."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

import pulumi
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from rackwright._engine.run import per_run
from rackwright._engine.secrecy import is_secret
from rackwright.config.model import Unknown, spelling

M = TypeVar("M", bound=BaseModel)

# An error never quotes a value at or below one of these keys, which are written as `spelling` returns them.
_NEVER_SHOWN = {
    *("privatekey", "secret", "secrets", "proxy", "applicationcredential", "cloudinit", "ssh"),
    *("apitoken", "apikey", "password", "totpsecret", "secretaccesskey", "git", "secretenvironment", "files"),
    *("authtoken", "pullsecret", "clustermanagertoken", "installconfig", "secretvariables", "privatekeys"),
}
_LONGEST_SHOWN = 100


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong with the settings."""

    path: str
    """Where the setting is, such as `general.volumes.data.size_gb`."""
    message: str
    """What is wrong, and what to do about it."""

    def __str__(self) -> str:
        return f"{self.path}: {self.message.rstrip('.')}{'' if self.message.endswith('?') else '.'}"


class _LatestError:
    """Holds a run's most recent `ConfigError`. As a descriptor, it returns that of the current run."""

    error: "ConfigError | None" = None

    def __get__(self, instance: object, owner: type) -> "ConfigError | None":
        return per_run(_LatestError).error


class ConfigError(pulumi.RunError):
    """One or more problems with the settings. Pulumi prints it without a traceback.

    It takes the `Problem`s to report, and keeps them, without duplicates, in the list `problems`.
    """

    latest = _LatestError()
    """The most recent `ConfigError` of this run, or None.

    Pulumi reports the error of a waiting resource instead of the program's own. So a resource that fails only
    because the program has failed raises this error again.
    """

    def __init__(self, problems: Iterable[Problem]) -> None:
        per_run(_LatestError).error = self
        self.problems = list(dict.fromkeys(problems))
        count = "a problem" if len(self.problems) == 1 else f"{len(self.problems)} problems"
        super().__init__(f"The config has {count}:\n" + "\n".join(f"  - {p}" for p in self.problems))


def refuse(path: str, message: str) -> NoReturn:
    """Raise a `ConfigError` with one problem, for the setting at `path`."""
    raise ConfigError([Problem(path, message)]) from None


class _Gathered:
    """The problems that have been reported in a run's outermost `gather_problems` block, if it is in one."""

    problems: dict[Hashable, Problem] | None = None


@contextmanager
def gather_problems() -> Iterator[None]:
    """Report together what the components in a `with` block find wrong with the cloud and their settings.

    Without it, the first component that has a problem raises `ConfigError`. With it, the error comes at the
    end of the block and lists them all. Pulumi may by then have been told of resources that cannot work, so
    do not combine it with `--skip-preview`.
    """
    run = per_run(_Gathered)
    if run.problems is not None:
        yield
        return
    problems = run.problems = {}
    try:
        yield
    except ConfigError as error:
        raise ConfigError([*problems.values(), *error.problems]) from None
    finally:
        run.problems = None
    if problems:
        raise ConfigError(problems.values())


def report(path: str, message: str, *, topic: Hashable = None) -> None:
    """Refuse a setting: at the end of the enclosing `gather_problems` block, or else at once.

    A later report on the same `topic` takes the place of an earlier one.
    """
    problems, problem = per_run(_Gathered).problems, Problem(path, message)
    if problems is None:
        refuse(path, message)
    problems[topic or problem] = problem


def report_if_new(is_new: bool, path: str, message: str) -> None:
    """Refuse a setting for something that is yet to be built, and only warn about it for what runs."""
    if is_new:
        report(path, message)
    else:
        pulumi.log.warn(str(Problem(path, message)))


def parse(model: type[M], data: object, path: str, context: object = None) -> M:
    """Validate data as a model, or raise a `ConfigError` that lists every problem.

    `path` is where the data is in the config, and starts the path of each problem. `context` is passed to
    pydantic's validators.
    """
    try:
        return model.model_validate(data, context=context)
    except ValidationError as error:
        raise ConfigError(_problem(detail, data, path) for detail in error.errors()) from None


def _as_typed(location: Sequence[int | str], data: Any) -> str:
    """Turn pydantic's location of an error into a path, with the keys spelt as the user typed them."""
    path = ""
    for step in location:
        if isinstance(step, int):
            if isinstance(data, list | tuple):
                path, data = f"{path}[{step}]", data[step]
        elif step != "[key]":
            keys = data if isinstance(data, Mapping) else {}
            typed = (
                step if step in keys else next((key for key in keys if spelling(key) == spelling(step)), step)
            )
            path, data = f"{path}.{typed}", keys.get(typed)
    return path


def _problem(detail: ErrorDetails, data: object, root: str) -> Problem:
    """Turn one of pydantic's errors into a `Problem`, which quotes the value unless it may be a secret."""
    below = _as_typed(detail["loc"], data)
    path = root + below.removeprefix(".") if root.endswith(":") else root + below
    value, message = detail["input"], detail["msg"].removeprefix("Value error, ")
    if isinstance(value, Unknown):
        return Problem(path, f"there is no such setting. {value.advice}")
    if detail["type"] == "missing":
        return Problem(path, "this setting is required")
    if isinstance(value, pulumi.Output):
        return Problem(
            path, "this decides which resources exist, so it cannot be an Output. Give a plain value"
        )
    if detail["type"] in ("model_type", "dict_type"):
        message = "Give a mapping of keys to values"
    hidden = is_secret(value) or any(spelling(step) in _NEVER_SHOWN for step in detail["loc"])
    if isinstance(value, str | int | float) and not hidden and len(str(value)) <= _LONGEST_SHOWN:
        message = f"got {value!r}. {message}"
    return Problem(path, message)
