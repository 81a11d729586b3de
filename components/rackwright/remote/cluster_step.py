"""Work that needs several hosts, or whichever of them answers. It runs here, over OpenSSH."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pulumi import Input, Output, ResourceOptions
from pulumi_command import local

from rackwright.model.outputs import gather
from rackwright.remote import openssh
from rackwright.remote.host import Host
from rackwright.remote.script import Script, program
from rackwright.remote.step import run_once_options
from rackwright.remote.triggers import previewable
from rackwright.state.previous import previous_state
from rackwright_controller.ssh import AS_ROOT

_COMMAND = "bash -s"


def _program(
    name: str, subject: str, hosts: Sequence[Host], script: Script, *, secret_result: bool, stored: bool
) -> Output[str]:
    keys = openssh.private_keys(hosts)
    access = Script.packaged(
        "remote/scripts/ssh.sh",
        SSH_CONFIG=openssh.ssh_config(hosts),
        KNOWN_HOSTS=openssh.known_hosts(hosts),
        KEY_FILES=list(keys),
        KEYS=gather(list(keys.values()), secret=True) if keys else [],
        AS_ROOT=AS_ROOT,
        HANDOVER=hosts[0].handover if hosts else "",
        IS_STORED=stored,
    )
    # A script with no host yet can bring its own HANDOVER.
    whole = replace(access.then(script), export=False)
    earlier = previous_state().program(name) if stored else ""
    return program(subject, name, [whole], secret_result=secret_result, earlier=earlier)


class ClusterStep(local.Command):
    """Runs a script here, in which `on HOST FUNCTION ARGUMENT...` runs one of its functions on a host.

    It runs again when `triggers` change. `subject` is what an error says that the step failed on.
    """

    def __init__(
        self,
        name: str,
        subject: str,
        hosts: Sequence[Host],
        script: Script,
        *,
        triggers: Sequence[Input[Any]] | Output[list[Any]] = (),
        secret_result: bool = False,
        opts: ResourceOptions | None = None,
    ) -> None:
        super().__init__(
            name,
            create=_COMMAND,
            stdin=_program(name, subject, hosts, script, secret_result=secret_result, stored=False),
            triggers=triggers if isinstance(triggers, Output) else previewable(list(triggers)),
            add_previous_output_in_env=False,
            logging=local.Logging.STDERR,
            opts=ResourceOptions.merge(run_once_options(hosts, secret_result=secret_result), opts),
        )


class OnDeleteStep(local.Command):
    """A `ClusterStep` that runs when it is deleted. Until then, each `up` refreshes what it has stored."""

    def __init__(
        self,
        name: str,
        subject: str,
        hosts: Sequence[Host],
        script: Script,
        *,
        triggers: Sequence[Input[Any]] = (),
        opts: ResourceOptions | None = None,
    ) -> None:
        own = ResourceOptions(
            depends_on=run_once_options(hosts, secret_result=False).depends_on,
            additional_secret_outputs=["stdin"],
        )
        super().__init__(
            name,
            delete=_COMMAND,
            stdin=_program(name, subject, hosts, script, secret_result=False, stored=True),
            triggers=previewable(list(triggers)),
            add_previous_output_in_env=False,
            logging=local.Logging.STDERR,
            opts=ResourceOptions.merge(own, opts),
        )


class Cleanup(OnDeleteStep):
    """Undoes on one host what the steps after it do.

    If the machine is another by then, the old one runs first: it finds the successor under that name.
    """

    def __init__(self, name: str, host: Host, script: Script, opts: ResourceOptions) -> None:
        options = opts.merge(ResourceOptions(delete_before_replace=True))
        super().__init__(name, host.name, [host], script, triggers=[host.id], opts=options)
