"""Work on one host."""

from collections.abc import Sequence
from typing import Any

from pulumi import ResourceOptions
from pulumi_command import remote

from rackwright.model.outputs import derive
from rackwright.remote.host import Host
from rackwright.remote.script import Script, program, source
from rackwright.remote.triggers import previewable
from rackwright.state.history import digest
from rackwright_controller.ssh import AS_ROOT

_DIAL_ATTEMPTS = 20


def run_once_options(hosts: Sequence[Host], *, secret_result: bool) -> ResourceOptions:
    """A step runs again through its triggers alone: not for a new key, bastion or library release."""
    return ResourceOptions(
        depends_on=list({each: None for host in hosts for hop in host.hops for each in hop.ready}),
        ignore_changes=["connection", "create", "stdin"],
        additional_secret_outputs=["stdin", *(["stdout"] if secret_result else [])],
        # Running again is a replacement, which a protected parent would otherwise forbid.
        protect=False,
    )


def _hop(host: Host) -> dict[str, Any]:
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


class Step(remote.Command):
    """Runs scripts on a host, and again when the machine or the scripts' settings change.

    `stdout` is what a script passed to `result`. The rest of the output goes, with secrets masked,
    to /var/log/rackwright on the host, and its end into the error if the step fails.
    """

    def __init__(
        self,
        name: str,
        host: Host,
        *scripts: Script,
        secret_result: bool = False,
        opts: ResourceOptions | None = None,
    ) -> None:
        connection = _hop(host) | ({"proxy": _hop(host.via)} if host.via else {})
        preamble = source("remote/scripts/host.sh")
        settings = [script.tracked for script in scripts if script.tracked not in ((), {})]
        super().__init__(
            name,
            connection=derive(connection, _connection),  # the SDK makes it a secret
            create=AS_ROOT,
            stdin=program(host.name, name, scripts, secret_result=secret_result, preamble=preamble),
            triggers=previewable([host.id, digest(settings)]),
            add_previous_output_in_env=False,
            logging=remote.Logging.STDERR,  # the plugin would show stdout in clear, even if it is a secret
            opts=ResourceOptions.merge(run_once_options([host], secret_result=secret_result), opts),
        )
