"""A Pulumi program that declares, in one loop, the resources that steps.json lists."""

import functools
import importlib
import inspect
import json
import re
from pathlib import Path
from typing import Any

import pulumi

_UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"


@functools.cache
def _sdk_class(token: str) -> tuple[Any, set[str]]:
    package, module, name = token.split(":")
    folder = module.partition("/")[0]
    path = "pulumi" if package == "pulumi" else f"pulumi_{package}"
    if folder == "providers":
        path, name = f"pulumi_{name}", "Provider"
    elif folder != "index":
        path += f".{folder}"
    found = getattr(importlib.import_module(path), name)
    return found, set(inspect.signature(getattr(found, "_internal_init", found)).parameters)


def _value(shown: Any) -> Any:
    """A preview hides secrets. In a first one, nearly all of them are unknown anyway."""
    if isinstance(shown, dict):
        return {key: _value(item) for key, item in shown.items()}
    if isinstance(shown, list):
        return [_value(item) for item in shown]
    if shown == "[secret]":
        return pulumi.Output.secret(pulumi.UNKNOWN)
    return pulumi.Output.from_input(pulumi.UNKNOWN) if shown == _UNKNOWN else shown


def _declare(shown: dict[str, Any], made: dict[str, Any]) -> pulumi.Resource:
    token, name = shown["type"], shown["urn"].split("::", 3)[3]
    after = [made[urn] for urn in shown.get("dependencies", ())]
    options = pulumi.ResourceOptions(
        parent=made.get(shown.get("parent", "")),
        depends_on=after,
        provider=made.get(shown.get("provider", "").rpartition("::")[0]),
    )
    if not shown.get("custom"):
        return pulumi.ComponentResource(token, name, None, options)
    sdk_class, known = _sdk_class(token)
    inputs = _value(shown.get("inputs", {}))
    arguments = {re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", key).lower(): value for key, value in inputs.items()}
    given = {key: value for key, value in arguments.items() if key in known and "providers" not in token}
    resource: pulumi.Resource = sdk_class(name, opts=options, **given)
    return resource


def main() -> None:
    importlib.import_module("tuning").tune_runtime()
    made: dict[str, Any] = {}
    for shown in json.loads(Path("steps.json").read_text()):
        made[shown["urn"]] = _declare(shown, made)


if __name__ == "__main__":
    main()
