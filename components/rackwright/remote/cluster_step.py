"""Steps whose script runs locally and reaches hosts through OpenSSH.

They are for work that needs several hosts, or whichever of them answers, and for work on deletion.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pulumi import Input, Output, ResourceOptions
from pulumi_command import local

from rackwright.model.outputs import gather
from rackwright.remote import openssh
from rackwright.remote.host import Host
from rackwright.remote.local_step import LocalStep
from rackwright.remote.meaning import Meaning, announce, stored_environment
from rackwright.remote.script import Script, program
from rackwright.remote.step import run_once_options
from rackwright.remote.triggers import previewable
from rackwright.state.previous import LOCAL_COMMAND, previous_state
from rackwright_controller.ssh import AS_ROOT

COMMAND = "bash -s"


def local_program(
    name: str, subject: str, hosts: Sequence[Host], script: Script, *, secret_result: bool, stored: bool
) -> Output[str]:
    """Return the program that sets up SSH access to the hosts and then runs the script.

    `stored` marks a program that runs later, from the state, when its logins may be out of date.
    """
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
    # The script's values override these, so a script that has no host yet can bring its own HANDOVER.
    whole = replace(access.then(script), export=False)
    earlier = previous_state().program(name) if stored else ""
    return program(subject, name, [whole], secret_result=secret_result, earlier=earlier)


class ClusterStep(LocalStep):
    """A resource that runs a bash script locally, from where the script can run commands on several hosts.

    The script runs where Pulumi does, as the same user. In it, `on HOST FUNCTION ARGUMENT...` runs one of its
    functions, or any command, as root on a host. Variables are not sent along, so pass them as arguments:

        script = Script('mark() { echo "$1" >/etc/mark; }; on general-1 mark "$MARK"', {"MARK": mark})
        ClusterStep("mark", "general", list(pool.hosts.values()), script, triggers=[mark])

    It runs when it is created, and again only when `triggers` change. Deleting it runs nothing.

    - `name`: The resource name.
    - `subject`: What an error says that the step failed on, such as the name of a node or a cluster.
    - `hosts`: The hosts that the script can reach, by their `name`. The step waits for their `ready`.
    - `script`: The script to run. Its values are not exported, and its `settings` are ignored.
    - `triggers`: Values whose change runs the step again. A change of the script or the hosts does not, so
      list a host's `id` here to run again on a replacement machine.
    - `secret_result`: Whether `stdout` is a Pulumi secret. Otherwise, secret values in it are masked.
    - `meaning`: What `rackwright review` says about the step.
    - `opts`: Pulumi's resource options, which are merged over the step's own.

    The output `stdout` is the text that the script passed to the shell function `result`. No log is kept. If
    the step fails, its error shows the end of what the script printed, with secrets masked.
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
        meaning: Meaning | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        super().__init__(
            name,
            hosts,
            COMMAND,
            local_program(name, subject, hosts, script, secret_result=secret_result, stored=False),
            triggers=triggers,
            secret_result=secret_result,
            meaning=meaning,
            opts=opts,
        )


class OnDeleteStep(local.Command):
    """A resource that runs a script, as a `ClusterStep` does, but when the resource is deleted.

    That happens when you remove it from the program, when its `triggers` change, and in `pulumi destroy`. The
    script runs from the state, where each `pulumi up` updates it, its values and the hosts' logins. If the
    script fails, the resource stays, and the next run tries again.

    - `name`: The resource name.
    - `subject`: What an error says that the step failed on, such as the name of a node or a cluster.
    - `hosts`: The hosts that the script can reach, by their `name`. The step depends on their `ready`, so it
      runs before those resources are deleted.
    - `script`: The script to run. Use `try_on` in it if a host that is gone should not block the deletion.
    - `triggers`: Values whose change replaces the resource, which runs the stored script.
    - `meaning`: What `rackwright review` says about the step.
    - `opts`: Pulumi's resource options, which are merged over the step's own.
    """

    def __init__(
        self,
        name: str,
        subject: str,
        hosts: Sequence[Host],
        script: Script,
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
            stdin=local_program(name, subject, hosts, script, secret_result=False, stored=True),
            triggers=previewable(list(triggers)),
            add_previous_output_in_env=False,
            logging=local.Logging.STDERR,
            opts=ResourceOptions.merge(own, opts),
        )


class Cleanup(OnDeleteStep):
    """An `OnDeleteStep` that undoes the work of other steps on one host.

    Declare it first, and run those steps on `host.after(cleanup)`, so that it exists even if they fail.

    It also runs when the host's `id` changes. The old cleanup then runs before the new one is created, and so
    before the steps run again. It may find the replacement machine under the host's name, and would otherwise
    undo their new work.

    - `name`: The resource name.
    - `host`: The host to clean up.
    - `script`: The script to run. It runs locally, and reaches the host with `on` or `try_on`.
    - `meaning`: What `rackwright review` says about the step.
    - `opts`: Pulumi's resource options. `delete_before_replace` is always set.
    """

    def __init__(
        self, name: str, host: Host, script: Script, opts: ResourceOptions, *, meaning: Meaning | None = None
    ) -> None:
        options = opts.merge(ResourceOptions(delete_before_replace=True))
        super().__init__(name, host.name, [host], script, triggers=[host.id], meaning=meaning, opts=options)
