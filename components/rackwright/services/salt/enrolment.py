"""The steps that make one host a Salt minion, and that remove it from the master again."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pulumi import Input, Output, Resource, ResourceOptions

from rackwright.remote import ClusterStep, Host, OnDeleteStep, Script, Step
from rackwright.remote.meaning import Meaning, destroys, runs
from rackwright.services.salt import programs
from rackwright.services.salt.settings import SaltMasterSettings
from rackwright.state.history import digest
from rackwright.state.previous import previous_state


@dataclass(frozen=True)
class Minion:
    """A host that is enrolled with a master."""

    host: Host
    roles: Sequence[str]
    joined: Resource
    """The step after which the master has accepted the minion's key, and the minion answers."""


def enrol(
    component: str,
    parent: Resource,
    settings: SaltMasterSettings,
    master: Host,
    address: Input[str],
    host: Host,
    roles: Sequence[str],
) -> Minion:
    """Declare the steps that install a minion on `host`, join it to `master`, and remove it on delete.

    `component` is the `SaltMaster`'s name, and `address` is where this minion reaches the master.
    """
    name, options = f"{component}:{host.name}", ResourceOptions(parent=parent)
    # A minion must not run a newer Salt than its master, so one that has joined is upgraded after the master.
    # A new minion installs in parallel with the master.
    install_options = ResourceOptions(
        parent=parent, depends_on=master.ready if previous_state().has_step(f"{name}:join") else ()
    )
    scripts = programs.check_minion(address), programs.minion(settings)
    meaning = Meaning(host.name, again="applies Salt's settings on {}")
    installed = host.after(Step(f"{name}:minion", host, *scripts, meaning=meaning, opts=install_options))
    hosts = [master, installed]
    values: dict[str, Any] = {
        "MASTER": master.name,
        "MINION": host.name,
        "MACHINE": host.id,
        "ENROLMENT": Output.concat(component, " ", host.id),
    }
    # The leave step is created before the key is accepted, so that the key is removed on delete even if the
    # join has failed halfway.
    script = Script.packaged(programs.ROLES, "services/salt/scripts/leave.sh", **values)
    meaning = destroys("removes the minion {}", host.name, is_departure=True)
    leave = OnDeleteStep(
        f"{name}:leave", host.name, hosts, script, triggers=[host.id], meaning=meaning, opts=options
    )
    config = programs.minion_config(settings, host.name, address)
    join = ClusterStep(
        f"{name}:join",
        host.name,
        hosts,
        Script.packaged(
            programs.ROLES,
            "services/salt/scripts/join.sh",
            CONFIG=config,
            MASTER_ID=master.id,
            ROLES=list(roles),
            **values,
        ),
        triggers=[host.id, master.id, address, " ".join(roles), digest(settings.minion_config)],
        meaning=runs("enrols {}", host.name),
        opts=ResourceOptions(parent=parent, depends_on=[leave]),
    )
    return Minion(host, roles, join)
