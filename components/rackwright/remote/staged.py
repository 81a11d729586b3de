"""The steps that every node has, which keep their input out of the state.

Pulumi writes the whole state twice for each resource, and pulumi-command stores a step's input twice. A step
that runs on creation runs only while the program does. So the program stages the input in a private file that
lasts for the run, and the step stores only the file's path.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from pulumi import Input, Output, Resource, ResourceOptions

from rackwright.model.outputs import derive
from rackwright.remote import cluster_step, controller_step
from rackwright.remote.controller_step import Request
from rackwright.remote.handover import stage
from rackwright.remote.host import Host
from rackwright.remote.local_step import LocalStep, Triggers
from rackwright.remote.meaning import Meaning
from rackwright.remote.script import Script
from rackwright.remote.step import Step, host_program, host_triggers
from rackwright.state.previous import LOCAL_COMMAND, REMOTE_COMMAND, previous_state

_FROM_FILE = 'read -r file && exec <"$file" && '


def _staged(
    name: str,
    hosts: Sequence[Host],
    command: str,
    stdin: Output[str],
    notes: Mapping[str, Input[Any]] | None = None,
    **arguments: Any,
) -> LocalStep:
    """Declare a step that stores two lines: the path of its staged input, and `notes` as JSON.

    A host of a user's own cloud may have no handover folder. Its step stores the input itself.
    """
    if hosts[0].handover == "":
        return LocalStep(name, hosts, command, stdin, **arguments)

    def lines(known: Sequence[Any]) -> str:
        key, text, stored = known
        return f"{stage(key, name, text)}\n{json.dumps(stored, sort_keys=True)}"

    stored = derive([hosts[0].handover, stdin, notes or {}], lines, secret=True)
    return LocalStep(name, hosts, _FROM_FILE + command, stored, **arguments)


def script_step(
    name: str, host: Host, script: Script, *, triggers: Triggers, meaning: Meaning, opts: ResourceOptions
) -> LocalStep:
    """Declare a step that acts like a `ClusterStep` for one host."""
    stdin = cluster_step.local_program(name, host.name, [host], script, secret_result=False, stored=False)
    return _staged(name, [host], cluster_step.COMMAND, stdin, triggers=triggers, meaning=meaning, opts=opts)


def request_step(
    name: str,
    subject: str,
    hosts: Sequence[Host],
    request: Request,
    *,
    triggers: Triggers,
    meaning: Meaning,
    opts: ResourceOptions,
) -> LocalStep:
    """Declare a step that acts like a `ControllerStep`."""
    stdin = controller_step.request_text(name, subject, hosts, request, is_stored=False)
    return _staged(name, hosts, controller_step.COMMAND, stdin, triggers=triggers, meaning=meaning, opts=opts)


def host_step_type(name: str) -> str:
    """Return the Pulumi type of a `host_step`.

    One that an earlier release has made stays a `Step`, because a change of type would run it again.
    """
    return REMOTE_COMMAND if previous_state().has(REMOTE_COMMAND, name) else LOCAL_COMMAND


def host_step(
    name: str,
    host: Host,
    *scripts: Script,
    notes: Mapping[str, Input[Any]] | None = None,
    meaning: Meaning,
    opts: ResourceOptions,
) -> Resource:
    """Declare a step that acts like a `Step`, but reaches its host through the local OpenSSH.

    `notes` are stored with the step when it runs. A later run gets them from `notes_of`.
    """
    if host_step_type(name) == REMOTE_COMMAND:
        return Step(name, host, *scripts, meaning=meaning, opts=opts)
    # The host masks the secrets in it. As a secret, each of its lines would be masked here too.
    program = Output.unsecret(host_program(name, host, scripts, secret_result=False))
    relay = Script.packaged("remote/scripts/relay.sh", NODE=host.name, PROGRAM=program)
    stdin = cluster_step.local_program(name, host.name, [host], relay, secret_result=False, stored=False)
    triggers = host_triggers(host, scripts)
    return _staged(
        name, [host], cluster_step.COMMAND, stdin, notes, triggers=triggers, meaning=meaning, opts=opts
    )


def previous_outputs(name: str) -> dict[str, Any]:
    """Return the outputs that a `host_step` has stored, or an empty dict if it has never succeeded."""
    return previous_state().outputs(host_step_type(name), name)


def notes_of(name: str) -> dict[str, Any] | None:
    """Return the notes of a `host_step`, or None if it has stored none, as a `Step` does not."""
    stored = previous_state().program(name)
    return json.loads(stored.partition("\n")[2]) if stored.startswith("/") else None
