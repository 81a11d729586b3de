"""Allocates the fixed addresses of containers.

Each lease is a Docker config object that is named after its address, so only one container can hold it. A run
is a span of consecutive addresses, written `first-last`.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from ipaddress import IPv4Address

from rackwright_controller.errors import Failure
from rackwright_controller.facts import Unknown, look, retry
from rackwright_controller.parsing import parse_json
from rackwright_controller.step import Step
from rackwright_controller.swarm.managers import Managers, SwarmAddress
from rackwright_controller.swarm.views import CONTAINER_LABEL

_PREFIX = "rackwright-"
_MAX_CANDIDATES = 65536


def _numbers(run: str) -> range:
    """Return the addresses of a run as integers."""
    first, last = run.split("-")
    return range(int(IPv4Address(first)), int(IPv4Address(last)) + 1)


def held_address(owner: str, runs: Sequence[str], holders: Mapping[str, str]) -> str | None:
    """Return the address in these runs that `owner` holds already, or None.

    `holders` maps each leased address to its owner.
    """
    own = [address for address, holder in holders.items() if holder == owner]
    return next((each for each in own if any(int(IPv4Address(each)) in _numbers(run) for run in runs)), None)


def candidates(runs: Sequence[str], start: int, taken: Collection[str]) -> list[str]:
    """Return the runs' addresses that are not taken, beginning at index `start` and wrapping around."""
    numbers = [number for run in runs for number in _numbers(run)[:_MAX_CANDIDATES]][:_MAX_CANDIDATES]
    first = start % len(numbers)
    addresses = (str(IPv4Address(number)) for number in numbers[first:] + numbers[:first])
    return [address for address in addresses if address not in taken]


def _holders(managers: Managers) -> dict[str, str]:
    """Return the owner of each leased address."""
    leases = managers.configs(CONTAINER_LABEL)
    return {each.name.removeprefix(_PREFIX): each.labels[CONTAINER_LABEL] for each in leases}


@dataclass(frozen=True, kw_only=True)
class Lease:
    """Leases a fixed address for a container, unless it holds one already, and returns that address."""

    swarm: SwarmAddress
    owner: str
    network: str
    runs: list[str]
    """The spans of addresses to choose from, each written `first-last`."""
    pinned: list[str]
    """The addresses that the config gives to other containers."""

    def run(self, step: Step) -> str:
        managers = Managers(step, self.swarm)
        holders = _holders(managers)
        if address := held_address(self.owner, self.runs, holders):
            return address
        if sum(len(_numbers(run)) for run in self.runs) == 1:
            return self._lease_only_address(managers)
        attached = [
            address
            for task in managers.attachments()
            for each in task.attachments
            if each.network_name == self.network
            for address in each.addresses
        ]
        # The search starts at a place that depends on the name alone, so a new stack gets the same addresses.
        checksum = step.hosts.run(managers.serving.host, "cksum", stdin=f"{self.owner}\n").partition(" ")[0]
        start = parse_json(int, checksum, "cksum")
        for address in candidates(self.runs, start, {*self.pinned, *holders, *attached}):
            if retry(partial(self._claim, managers, address), 30) == self.owner:
                return address
        raise Failure(
            f"the network {self.network} has no fixed address left",
            "Remove containers first, or use another network",
        )

    def _lease_only_address(self, managers: Managers) -> str:
        """Lease the single address in `runs`, and refuse if another container holds it."""
        address = self.runs[0].partition("-")[0]
        holder = retry(lambda: self._claim(managers, address), 30)
        if holder != self.owner:
            container = holder.partition(":")[2]
            raise Failure(
                f"{address} belongs to the container {container}",
                f"Give another address, or first take {container} off it in an up of its own",
            )
        return address

    def _claim(self, managers: Managers, address: str) -> str:
        """Try to lease an address, and return its owner afterwards, which may be another container."""
        lease = {"Name": _PREFIX + address, "Data": "Cg==", "Labels": {CONTAINER_LABEL: self.owner}}
        outcome = look(lambda: managers.post("/configs/create", lease))
        if not isinstance(outcome, Unknown):
            return self.owner
        if holder := _holders(managers).get(address):
            return holder
        raise Failure(
            f"the swarm does not record its address: {outcome.reason}", "Correct what Docker reports"
        )


@dataclass(frozen=True, kw_only=True)
class EndLease:
    """Frees a container's address, if that container still holds the lease."""

    swarm: SwarmAddress
    workloads: str
    """The name under which the `force` setting can switch off the guard `unreachable` for this step."""
    owner: str
    address: str

    def run(self, step: Step) -> None:
        managers = Managers(step, self.swarm)
        if not managers.connect_to_remove(self.workloads, f"the lease of {self.address}"):
            return
        for lease in managers.configs(f"{CONTAINER_LABEL}={self.owner}"):
            if lease.name == _PREFIX + self.address:
                retry(partial(managers.delete, f"/configs/{lease.id}"), 30)
