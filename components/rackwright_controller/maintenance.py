"""Updating a host's packages, and rebooting it."""

from rackwright_controller.errors import Failure
from rackwright_controller.facts import wait_until
from rackwright_controller.library import HOST_LIBRARY
from rackwright_controller.step import Step

_MAINTENANCE = "remote/scripts/maintenance.sh"


def update_and_reboot(step: Step, host: str, seconds: int) -> None:
    step.hosts.call(host, [*HOST_LIBRARY, _MAINTENANCE], "update_system")
    reboot(step, host, seconds)


def reboot(step: Step, host: str, seconds: int) -> None:
    """Reboot a host, and wait up to `seconds` until it accepts SSH logins again."""
    step.say(f"rebooting {host}")
    step.hosts.call(host, [_MAINTENANCE], "order_reboot")
    if not wait_until(
        lambda: step.hosts.succeeds(host, [_MAINTENANCE], "has_rebooted", patient=False),
        seconds,
        f"{host} to come back from its reboot",
    ):
        raise Failure(f"{host} has not come back from its reboot", "Look at its console")
