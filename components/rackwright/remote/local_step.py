"""The base of the steps that run a local command once."""

from collections.abc import Sequence
from typing import Any

from pulumi import Input, Output, ResourceOptions
from pulumi_command import local

from rackwright.remote.host import Host
from rackwright.remote.meaning import Meaning, announce
from rackwright.remote.step import run_once_options
from rackwright.remote.triggers import previewable
from rackwright.state.previous import LOCAL_COMMAND

Triggers = Sequence[Input[Any]] | Output[list[Any]]


class LocalStep(local.Command):
    """A resource that pipes `stdin` to a local command when it is created, and again when `triggers` change.

    It waits for `hosts`. The other arguments are those of a `ClusterStep`.
    """

    def __init__(
        self,
        name: str,
        hosts: Sequence[Host],
        command: str,
        stdin: Output[str],
        *,
        triggers: Triggers,
        secret_result: bool = False,
        meaning: Meaning | None,
        opts: ResourceOptions | None,
    ) -> None:
        announce(LOCAL_COMMAND, name, meaning)
        super().__init__(
            name,
            create=command,
            stdin=stdin,
            triggers=triggers if isinstance(triggers, Output) else previewable(list(triggers)),
            add_previous_output_in_env=False,
            logging=local.Logging.STDERR,
            opts=ResourceOptions.merge(run_once_options(hosts, secret_result=secret_result), opts),
        )
