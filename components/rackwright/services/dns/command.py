"""Pulumi resources that manage zones and records by running `rackwright_dns` on the Pulumi machine."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from pulumi import Input, Output, ResourceOptions
from pulumi_command import local

from rackwright.model.outputs import now_or_later
from rackwright.remote.handover import hand_over
from rackwright.remote.meaning import Meaning, announce
from rackwright.remote.script import source
from rackwright.remote.triggers import previewable
from rackwright.state.previous import LOCAL_COMMAND, previous_state

ZONE = Meaning(
    create="creates the zone {}, if it is missing",
    replace="deletes the zone {} where it was, and creates it anew",
    delete="deletes the zone {}",
    destructive=["replace", "delete"],
)
"""The meaning of a zone that Rackwright creates. Its subject is the `DnsZone`'s name."""
RECORD = Meaning(
    create="adds the record {}",
    again="changes the record {}",
    replace="removes the record {} from its old zone or service, and adds it to the new one",
    delete="removes the record {}",
    destructive=["replace", "delete"],
)
"""The meaning of a record set. Its subject is the name and type, as in `www.example.org A`."""


def as_json(value: Input[Any]) -> Any:
    """Return a value as JSON with sorted keys. The result is an Output if the value contains one."""
    return now_or_later(value, lambda known: json.dumps(known, sort_keys=True))


def hand_over_access(zone: str, access: Mapping[str, Input[Any]]) -> None:
    """Make a zone's current credentials available to the commands that have stored older ones.

    A record that was dropped from the program is deleted with the inputs that it has stored, whose
    credentials may have expired. Its command finds the current ones under a digest of the stored ones.
    """
    stored = {
        step["stdin"]
        for step in previous_state().steps(f"{zone}:")
        if "RACKWRIGHT_DNS" in (step.get("environment") or {})
    }

    def write(current: str) -> None:
        for old in stored - {current}:
            if all(json.loads(old)[key] == json.loads(current)[key] for key in ("kind", "domain")):
                hand_over(hashlib.sha256(f"dns {old}".encode()).hexdigest(), {"access": current})

    now_or_later(as_json(access), write)


class DnsCommand(local.Command):
    """A resource that runs an action of `rackwright_dns` when it is created, and another when it is deleted.

    `create` and `delete` name the actions, and `create` also runs whenever an input changes. `wanted` holds
    the action's arguments, which a preview shows. `access` holds the credentials, and is a secret. `meaning`
    is what `rackwright review` says about the command. For a dropped one, it goes by `delete` and `wanted`.
    """

    def __init__(
        self,
        name: str,
        access: Mapping[str, Input[Any]],
        wanted: Mapping[str, Input[Any]],
        *,
        create: str | None = None,
        delete: str | None = None,
        triggers: list[Input[Any]],
        meaning: Meaning | None = None,
        opts: ResourceOptions,
    ) -> None:
        announce(LOCAL_COMMAND, name, meaning)
        super().__init__(
            name,
            interpreter=["sh", "-c", source("remote/scripts/locate.sh"), "rackwright_dns"],
            create=create,
            delete=delete,
            stdin=Output.secret(as_json(access)),
            environment={"RACKWRIGHT_DNS": as_json(wanted)},
            triggers=previewable(list(triggers)),
            logging=local.Logging.NONE,
            opts=ResourceOptions.merge(ResourceOptions(additional_secret_outputs=["stdin"]), opts),
        )

    @property
    def answer(self) -> Output[dict[str, Any]]:
        """The JSON object that the `create` action has printed."""
        return Output.unsecret(self.stdout).apply(json.loads)
