"""Keeping config secret. Pulumi hands a program a structure with its secrets as plain values."""

from collections.abc import Collection, Mapping
from typing import Any, cast

import pulumi
from pulumi import ComponentResource, Output, ResourceTransformationArgs

from rackwright._engine.run import per_run

_SHORTEST_PART = 6
"""A shorter secret would be found in everything, so it counts only as a whole value."""
# A step's first two are secret anyway. A trigger that turns secret would run its step again.
_LEFT_ALONE = ("connection", "stdin", "triggers")


def _secret_values() -> set[str]:
    return set()


def is_secret(value: object) -> bool:
    """Whether this text holds a secret of the stack's config."""
    return isinstance(value, str) and any(
        each == value or (len(each) >= _SHORTEST_PART and each in value) for each in per_run(_secret_values)
    )


def concealed(value: Any) -> Any:
    """The same, with each part that holds a secret marked as one."""
    if isinstance(value, Output):
        return value.apply(concealed)
    if isinstance(value, Mapping):
        parts = {key: concealed(item) for key, item in value.items()}
        return Output.secret(parts) if any(map(is_secret, value)) else parts
    if isinstance(value, list | tuple):
        return [concealed(item) for item in value]
    return Output.secret(value) if is_secret(value) else value


def _conceal_outputs(component: ComponentResource) -> None:
    register = component.register_outputs
    vars(component)["register_outputs"] = lambda outputs: register(concealed(outputs))


def _conceal_resource(declared: ResourceTransformationArgs) -> None:
    resource = declared.resource
    if is_secret(declared.name):
        pulumi.log.warn(
            f"A secret of the config is part of the name {declared.name}, which Pulumi cannot hide."
        )
    if isinstance(resource, ComponentResource):
        _conceal_outputs(resource)
    elif not isinstance(resource, pulumi.ProviderResource):
        inputs = cast("dict[str, Any]", declared.props)
        inputs.update({key: concealed(value) for key, value in inputs.items() if key not in _LEFT_ALONE})


def keep_secret(values: Collection[str]) -> None:
    """From here on, whatever input or output holds one of these is a secret."""
    root = pulumi.runtime.get_root_resource()
    if isinstance(root, ComponentResource) and values:
        per_run(_secret_values).update(values)
        pulumi.runtime.register_stack_transformation(_conceal_resource)
        _conceal_outputs(root)
