"""Works around a failure of pulumi-command when it previews a step's triggers."""

from collections.abc import Sequence
from typing import Any

from pulumi import Input, Output

from rackwright._engine.outputs import is_known, is_secret


async def previewable(triggers: Sequence[Input[Any]]) -> list[Any]:
    """Return the triggers with the secret mark removed from each one whose value is not known yet.

    The plugin fails a preview on an unknown secret among its triggers. An unknown value has nothing to hide.
    """
    return [
        Output.unsecret(each)
        if isinstance(each, Output) and not await is_known(each) and await is_secret(each)
        else each
        for each in triggers
    ]
