"""Triggers in a form that pulumi-command can preview."""

from collections.abc import Sequence
from typing import Any

from pulumi import Input, Output


async def previewable(triggers: Sequence[Input[Any]]) -> list[Any]:
    """The plugin fails on a secret among them that is not known yet. Until it is, it has nothing to hide."""
    return [
        Output.unsecret(each)
        if isinstance(each, Output) and not await each.is_known() and await each.is_secret()
        else each
        for each in triggers
    ]
