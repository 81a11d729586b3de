"""The operation that opens the firewalls of departing hosts to new nodes."""

from dataclasses import dataclass

from rackwright_controller.errors import Unreachable
from rackwright_controller.step import Operation, Step

_SCRIPTS = ["remote/scripts/host.sh", "clouds/existing/scripts/grace.sh"]


@dataclass(frozen=True, kw_only=True)
class Admit:
    """Lets new nodes reach the hosts that this run removes, which stay in their cluster until it ends.

    A host that cannot be logged in to is skipped, since that is a common reason to remove it.
    """

    departing: list[str]
    ranges: list[str]
    """The new nodes' addresses, as CIDRs."""

    def run(self, step: Step) -> None:
        for host in self.departing:
            try:
                step.hosts.call(host, _SCRIPTS, "admit", *self.ranges, seconds=300, patient=False)
            except Unreachable as failure:
                step.say(f"the firewall of {host} stays closed to the new nodes, since {failure.cause}")


OPERATIONS: dict[str, type[Operation]] = {"admit": Admit}
