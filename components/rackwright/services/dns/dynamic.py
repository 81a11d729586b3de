"""Dynamic DNS: records that a host keeps pointed at its own addresses."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pulumi import Input, Resource, ResourceOptions
from pydantic import Field

from rackwright.config import Model
from rackwright.config.types import Many, Schedule
from rackwright.remote import Host, Script, Step
from rackwright.remote.meaning import runs
from rackwright.remote.site import PACKAGES
from rackwright.remote.timers import TIMERS, removal
from rackwright.services.dns.on_host import CLIENT, client_values
from rackwright.services.dns.records import DynamicRecord


class DynamicSettings(Model):
    """The arguments of `DnsZone.add_dynamic`, as a model that validates them."""

    records: Annotated[Many[DynamicRecord], Field(min_length=1)]
    """The records that the host keeps pointed at its addresses."""
    schedule: Schedule = "*:01"
    """When the host checks its records, as a systemd calendar expression."""


def keep_current(
    zone: str,
    host: Host,
    access: Mapping[str, Any],
    records: Sequence[Mapping[str, Input[Any]]],
    schedule: str,
    claims: Sequence[Resource],
    parent: Resource,
) -> Resource:
    """Declare the step that installs the DNS client and its timer on a host, and updates the records once.

    `zone` is the `DnsZone`'s name, and `claims` are the resources that reserve the records.
    """
    name, unit, job = f"{zone}:dynamic:{host.name}", f"dns-{zone}", {"zone": access, "records": list(records)}
    # Deleting a claim deletes its records. This dependency makes Pulumi remove the timer before that.
    options = ResourceOptions(parent=parent, depends_on=claims)
    script = Script.packaged(
        PACKAGES,
        TIMERS,
        CLIENT,
        "services/dns/scripts/dynamic.sh",
        settings=[job, schedule],
        UNIT=unit,
        SCHEDULE=schedule,
        **client_values([access["kind"]], job),
    )
    meaning = runs("has {} keep its dynamic records", host.name)
    return Step(name, host.after(removal(name, host, unit, options)), script, meaning=meaning, opts=options)
