"""Support for the systemd timers with which a host repeats work by itself, such as backups."""

from pulumi import Resource, ResourceOptions

from rackwright.remote import Cleanup, Host, Script
from rackwright.remote.meaning import QUIET, Meaning

TIMERS = "remote/scripts/timers.sh"


def removal(name: str, host: Host, unit: str, opts: ResourceOptions, *, meaning: Meaning = QUIET) -> Resource:
    """Declare a `Cleanup` that removes the timer `unit` and its folder, which holds its credentials."""
    script = Script.packaged(TIMERS, "remote/scripts/remove-timer.sh", NODE=host.name, UNIT=unit)
    return Cleanup(f"{name}:removal", host, script, opts, meaning=meaning)
