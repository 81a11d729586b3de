"""Compares the stack's DNS records with those at their service. Dynamic records have no declared value."""

import json
from collections.abc import Iterator
from functools import cache

from rackwright.cli.status.declared import Declared, Stored
from rackwright.cli.status.drift.model import Difference, Remedy, Result, Unchecked
from rackwright.state.previous import LOCAL_COMMAND
from rackwright_controller.errors import Failure
from rackwright_dns import cloudflare, resources
from rackwright_dns.api import Api, DnsError, connect

_CLOUDFLARE_RECORD = "cloudflare:index/dnsRecord:DnsRecord"
_ADDRESS_TYPES = "A", "AAAA", "CNAME"
"""The types for which someone else's value takes traffic away from the stack's."""


class _Zones:
    """Logs in to each zone once. A zone is given as the standard input of its steps."""

    def __init__(self) -> None:
        self.api = cache(lambda access: connect(json.loads(access)))

    @staticmethod
    def cause(access: str, error: DnsError) -> str:
        return resources.masked(str(error), [json.loads(access)])


def _compare_step(zones: _Zones, step: Stored) -> Iterator[Result]:
    access, earlier = step.inputs["stdin"], json.loads(step.outputs["stdout"])
    wanted = json.loads(step.inputs["environment"]["RACKWRIGHT_DNS"])
    subject = f"{wanted['name']} {wanted['type']}"

    def set_again(_: object) -> None:
        try:
            resources.set_record(zones.api(access), wanted, earlier)
        except DnsError as error:
            raise Failure(zones.cause(access, error), error.advice) from None

    try:
        live = {entry.value for entry in zones.api(access).read(wanted["name"], wanted["type"])}
    except DnsError as error:
        yield Unchecked("dns", subject, zones.cause(access, error))
        return
    others = live - set(wanted["values"])
    # A value may be a secret, so none is shown.
    if missing := set(wanted["values"]) - live:
        remedy = None if others and wanted["type"] == "CNAME" else Remedy(f"set {subject} again", set_again)
        text = f"it lacks {len(missing)} of the stack's values" if live else "it has been deleted"
        yield Difference("dns", subject, text, remedy)
    if wanted["type"] in _ADDRESS_TYPES and len(others) > earlier.get("others", 0):
        yield Difference("dns", subject, "it has a value that the stack does not declare")


def _compare_at_cloudflare(api: Api, record: Stored) -> Iterator[Difference]:
    name, kind = record.inputs["name"], record.inputs["type"]
    remedy = Remedy(f"set {name} {kind} again", refresh=[record.urn])
    entry = next((each for each in api.read(name, kind) if each.handle == record.id), None)
    if entry is None:
        yield Difference("dns", f"{name} {kind}", "one of its values has been deleted", remedy)
    elif any(record.inputs.get(key) != value for key, value in cloudflare.body(kind, entry.value).items()):
        yield Difference("dns", f"{name} {kind}", "one of its values has been edited", remedy)


def compare(stack: Declared) -> Iterator[Result]:
    """Yield how the records of all the stack's zones differ."""
    zones, access_by_id = _Zones(), {}
    for step in stack.of_type(LOCAL_COMMAND):
        if step.inputs.get("create") == "set-record":
            yield from _compare_step(zones, step)
        elif step.inputs.get("create") == "open-zone":
            access_by_id[json.loads(step.outputs["stdout"])["id"]] = step.inputs["stdin"]
    for record in stack.of_type(_CLOUDFLARE_RECORD):
        if "rackwright:index:DnsZone" in record.urn and (access := access_by_id.get(record.inputs["zoneId"])):
            try:
                yield from _compare_at_cloudflare(zones.api(access), record)
            except DnsError as error:
                yield Unchecked("dns", record.inputs["name"], zones.cause(access, error))
