"""Triggers in a form that pulumi-command can preview."""

from collections.abc import Sequence
from typing import Any

from pulumi import Input, Output

from rackwright._engine.outputs import is_known, is_secret


async def previewable(triggers: Sequence[Input[Any]]) -> list[Any]:
    """The plugin fails on a secret among them that is not known yet. Until it is, it has nothing to hide."""
    return [
        Output.unsecret(each)
        if isinstance(each, Output) and not await is_known(each) and await is_secret(each)
        else each
        for each in triggers
    ]
