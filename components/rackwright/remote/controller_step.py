"""Steps that run an operation of the controller, which is the local program `rackwright_controller`."""

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pulumi import Input, Output, ResourceOptions
from pulumi_command import local

from rackwright.model.outputs import derive, with_secrecy
from rackwright.remote import openssh
from rackwright.remote.host import Host
from rackwright.remote.local_step import LocalStep, Triggers
from rackwright.remote.meaning import Meaning, announce, stored_environment
from rackwright.remote.script import source
from rackwright.remote.step import run_once_options
from rackwright.remote.triggers import previewable
from rackwright.state.previous import LOCAL_COMMAND
from rackwright_controller.request import VERSION

COMMAND = "exec " + shlex.join(["sh", "-c", source("remote/scripts/locate.sh"), "rackwright_controller"])


@dataclass(frozen=True)
class Request:
    """An operation of the controller, such as `kubeadm.join`, with its arguments.

    An argument that contains a Pulumi secret is masked in everything that the step prints.
    """

    operation: str
    arguments: Mapping[str, Input[Any]] = field(default_factory=dict)
    handover: Input[str] | None = None
    """The id of the cloud's handover folder. The default is that of the step's first host."""
    logins: Input[Sequence[Mapping[str, str]]] = ()
    """Further hosts that the operation may log in to, each as `openssh.files` described it in an earlier run.
    """


def _access(files: Mapping[str, str]) -> dict[str, Any]:
    """Convert a result of `openssh.files` into the form that the controller reads."""
    keys = dict(files)
    return {"ssh_config": keys.pop("ssh_config"), "known_hosts": keys.pop("known_hosts"), "keys": keys}


def request_text(
    name: str, subject: str, hosts: Sequence[Host], request: Request, *, is_stored: bool
) -> Output[str]:
    """Return the request as the JSON that the controller reads from standard input, as a secret.

    `is_stored` marks a request that runs later, from the state, when its logins may be out of date.
    """

    def render(known: Mapping[str, Any]) -> str:
        arguments = known["arguments"]
        whole = {
            "version": VERSION,
            "operation": request.operation,
            "step": name,
            "subject": subject,
            "access": known["access"],
            "earlier_access": list(map(_access, known["logins"])),
            "handover": known["handover"],
            "is_stored": is_stored,
            "arguments": {key: value for key, (value, _) in arguments.items()},
            "secret_arguments": sorted(key for key, (_, is_secret) in arguments.items() if is_secret),
        }
        return json.dumps(whole, sort_keys=True, separators=(",", ":"))

    first_handover = hosts[0].handover if hosts else ""
    parts = {
        "access": {
            "ssh_config": openssh.ssh_config(hosts),
            "known_hosts": openssh.known_hosts(hosts),
            "keys": openssh.private_keys(hosts),
        },
        "logins": request.logins,
        "handover": first_handover if request.handover is None else request.handover,
        "arguments": {key: with_secrecy(value) for key, value in request.arguments.items()},
    }
    return derive(parts, render, secret=True)


class ControllerStep(LocalStep):
    """A resource that has the controller run a request when it is created, and again when `triggers` change.

    The operation can log in to `hosts`, and the step waits for them. `subject` is what an error says that the
    step failed on. `stdout` is what the operation returns, and is a secret with `secret_result`.
    `meaning` is what `rackwright review` says about the step.
    """

    def __init__(
        self,
        name: str,
        subject: str,
        hosts: Sequence[Host],
        request: Request,
        *,
        triggers: Triggers = (),
        secret_result: bool = False,
        meaning: Meaning | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        super().__init__(
            name,
            hosts,
            COMMAND,
            request_text(name, subject, hosts, request, is_stored=False),
            triggers=triggers,
            secret_result=secret_result,
            meaning=meaning,
            opts=opts,
        )


class ControllerDeleteStep(local.Command):
    """A resource that has the controller run a request when it is deleted, or replaced through `triggers`.

    Until then, each `pulumi up` updates the stored request. The arguments are those of `ControllerStep`.
    """

    def __init__(
        self,
        name: str,
        subject: str,
        hosts: Sequence[Host],
        request: Request,
        *,
        triggers: Sequence[Input[Any]] = (),
        meaning: Meaning | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        announce(LOCAL_COMMAND, name, meaning)
        own = ResourceOptions(
            depends_on=run_once_options(hosts, secret_result=False).depends_on,
            additional_secret_outputs=["stdin"],
        )
        super().__init__(
            name,
            delete=COMMAND,
            environment=stored_environment(meaning),
            stdin=request_text(name, subject, hosts, request, is_stored=True),
            triggers=previewable(list(triggers)),
            add_previous_output_in_env=False,
            logging=local.Logging.STDERR,
            opts=ResourceOptions.merge(own, opts),
        )
