"""Work that a host repeats by itself."""

from pulumi import Resource, ResourceOptions

from rackwright.remote import Cleanup, Host, Script

TIMERS = "remote/scripts/timers.sh"


def removal(name: str, host: Host, unit: str, opts: ResourceOptions) -> Resource:
    """When this is deleted, the timer goes, and with it the folder that holds its credentials."""
    script = Script.packaged(TIMERS, "remote/scripts/remove-timer.sh", NODE=host.name, UNIT=unit)
    return Cleanup(f"{name}:removal", host, script, opts)
