"""Keeps the secrets of a stack's config secret in the inputs and outputs of resources.

Pulumi gives a program structured config with its secrets as plain values. This module remembers those values,
and marks every string that contains one as a secret again.
"""

from collections.abc import Collection, Mapping
from typing import Any, cast

import pulumi
from pulumi import ComponentResource, Output, ResourceTransformationArgs

from rackwright._engine.run import per_run

_MIN_SUBSTRING_LENGTH = 6
"""A secret with fewer characters would match almost any text, so it matches only a whole value."""
# Inputs that are never marked. A step's connection and stdin are secret anyway, and a trigger that turned
# secret would run its step again.
_UNMARKED_INPUTS = ("connection", "stdin", "triggers")


def _secret_values() -> set[str]:
    """Create the set in which `per_run` keeps a run's secret values."""
    return set()


def is_secret(value: object) -> bool:
    """Return whether a value is a string that contains a secret of the stack's config."""
    return isinstance(value, str) and any(
        each == value or (len(each) >= _MIN_SUBSTRING_LENGTH and each in value)
        for each in per_run(_secret_values)
    )


def concealed(value: Any) -> Any:
    """Return a copy of a value in which each string that contains a config secret is a Pulumi secret.

    A key cannot be marked, so a mapping with a secret in one of its keys becomes secret as a whole.
    """
    if isinstance(value, Output):
        return value.apply(concealed)
    if isinstance(value, Mapping):
        parts = {key: concealed(item) for key, item in value.items()}
        return Output.secret(parts) if any(map(is_secret, value)) else parts
    if isinstance(value, list | tuple):
        return [concealed(item) for item in value]
    return Output.secret(value) if is_secret(value) else value


def _conceal_outputs(component: ComponentResource) -> None:
    """Wrap a component's `register_outputs`, so that its outputs pass through `concealed`."""
    register = component.register_outputs
    vars(component)["register_outputs"] = lambda outputs: register(concealed(outputs))


def _conceal_resource(declared: ResourceTransformationArgs) -> None:
    """Mark the secrets in a resource's inputs, or in a component's outputs, as a stack transformation."""
    resource = declared.resource
    if is_secret(declared.name):
        pulumi.log.warn(
            f"A secret of the config is part of the name {declared.name}, which Pulumi cannot hide."
        )
    if isinstance(resource, ComponentResource):
        _conceal_outputs(resource)
    elif not isinstance(resource, pulumi.ProviderResource):
        inputs = cast("dict[str, Any]", declared.props)
        inputs.update({key: concealed(value) for key, value in inputs.items() if key not in _UNMARKED_INPUTS})


def keep_secret(values: Collection[str]) -> None:
    """Mark every input or output that contains one of these values as a secret, from this call on."""
    root = pulumi.runtime.get_root_resource()
    if isinstance(root, ComponentResource) and values:
        per_run(_secret_values).update(values)
        pulumi.runtime.register_stack_transformation(_conceal_resource)
        _conceal_outputs(root)
