"""The step that runs scripts on one host, through pulumi-command's SSH client."""

from collections.abc import Sequence
from typing import Any

from pulumi import Input, Output, ResourceOptions
from pulumi_command import remote

from rackwright.model.outputs import derive
from rackwright.remote.host import Host
from rackwright.remote.meaning import Meaning, announce
from rackwright.remote.script import Script, program, source
from rackwright.remote.triggers import previewable
from rackwright.state.history import digest
from rackwright.state.previous import REMOTE_COMMAND
from rackwright_controller.ssh import AS_ROOT

_DIAL_ATTEMPTS = 20


def run_once_options(hosts: Sequence[Host], *, secret_result: bool) -> ResourceOptions:
    """Return the resource options of a step that waits for its hosts, and runs again only for its triggers.

    A new key, a new bastion or a new release of Rackwright therefore does not run it again.
    """
    return ResourceOptions(
        depends_on=list({each: None for host in hosts for hop in host.hops for each in hop.ready}),
        ignore_changes=["connection", "create", "stdin"],
        additional_secret_outputs=["stdin", *(["stdout"] if secret_result else [])],
        # Running a step again replaces its resource, which a protected parent would otherwise forbid.
        protect=False,
    )


def _hop(host: Host) -> dict[str, Any]:
    """Return pulumi-command's connection arguments for a host, without its jump host."""
    return {
        "host": host.address,
        "port": host.port,
        "user": host.user,
        "host_key": host.host_key,
        "private_key": host.private_key,
        "dial_error_limit": _DIAL_ATTEMPTS,
    }


def _connection(known: dict[str, Any]) -> remote.ConnectionArgs:
    proxy = known.pop("proxy", None)
    return remote.ConnectionArgs(**known, proxy=proxy and remote.ProxyConnectionArgs(**proxy))


def host_program(name: str, host: Host, scripts: Sequence[Script], *, secret_result: bool) -> Output[str]:
    """Return the program that runs a step's scripts on its host."""
    preamble = source("remote/scripts/host.sh")
    return program(host.name, name, scripts, secret_result=secret_result, preamble=preamble)


def host_triggers(host: Host, scripts: Sequence[Script]) -> list[Input[str]]:
    """Return the triggers of a step on one host: the machine's id, and a digest of the scripts' settings."""
    return [host.id, digest([script.tracked for script in scripts if script.tracked not in ((), {})])]


class Step(remote.Command):
    """A resource that runs bash scripts as root on one host, over SSH.

        Step("motd", bastion.host, Script('put /etc/motd "$GREETING"', {"GREETING": "Welcome"}))

    It runs when it is created, and again when the host's `id` changes or a script does (see
    `Script.settings`). Deleting it runs nothing; use a `Cleanup` to undo its work.

    - `name`: The resource name, which also names the log file.
    - `host`: The host to run on. The step waits for the resources in its `ready`.
    - `scripts`: The scripts to run, in order, each in its own subshell. The first that fails ends the step.
    - `secret_result`: Whether `stdout` is a Pulumi secret. Otherwise, secret values in it are masked.
    - `meaning`: What `rackwright review` says about the step.
    - `opts`: Pulumi's resource options, which are merged over the step's own.

    The output `stdout` is the text that a script passed to the shell function `result`. What the scripts
    print goes to a log in `/var/log/rackwright` on the host, with secrets masked. If the step fails, its
    error shows the end of that log.
    """

    def __init__(
        self,
        name: str,
        host: Host,
        *scripts: Script,
        secret_result: bool = False,
        meaning: Meaning | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        announce(REMOTE_COMMAND, name, meaning)
        connection = _hop(host) | ({"proxy": _hop(host.via)} if host.via else {})
        super().__init__(
            name,
            connection=derive(connection, _connection),  # the SDK makes it a secret
            create=AS_ROOT,
            stdin=host_program(name, host, scripts, secret_result=secret_result),
            triggers=previewable(host_triggers(host, scripts)),
            add_previous_output_in_env=False,
            logging=remote.Logging.STDERR,  # the plugin would show stdout in clear, even if it is a secret
            opts=ResourceOptions.merge(run_once_options([host], secret_result=secret_result), opts),
        )
