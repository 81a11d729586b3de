"""The operations that remove a node from a swarm, run the guards beforehand, and report on teardown."""

from dataclasses import dataclass, field

from rackwright_controller.cluster import Machine
from rackwright_controller.preflight import Preflight
from rackwright_controller.removal import remove
from rackwright_controller.step import Step
from rackwright_controller.swarm.cluster import SwarmCluster
from rackwright_controller.swarm.managers import SwarmAddress


@dataclass(frozen=True, kw_only=True)
class CheckBeforeDeleting:
    """Runs the guards before Pulumi deletes any resource of a node.

    For a restore, returns the snapshot's id.
    """

    swarm: SwarmAddress
    preflight: Preflight
    manager_addresses: list[str] = field(default_factory=list)

    def run(self, step: Step) -> str | None:
        return self.preflight.check(step, SwarmCluster(step, self.swarm, self.manager_addresses))


@dataclass(frozen=True, kw_only=True)
class Leave:
    """Drains a node, demotes it, has it leave the swarm, and removes it from the swarm's list of nodes."""

    swarm: SwarmAddress
    machine: Machine
    max_unavailable: int
    drain_seconds: int

    def run(self, step: Step) -> None:
        cluster = SwarmCluster(step, self.swarm)
        remove(
            step,
            cluster,
            self.machine,
            max_unavailable=self.max_unavailable,
            drain_seconds=self.drain_seconds,
        )


@dataclass(frozen=True, kw_only=True)
class Teardown:
    """Reports an adopted swarm that keeps running after its stack is destroyed.

    If the swarm `ends` with the stack, there is nothing to do here: each node leaves it when its host is
    released.
    """

    swarm_id: str
    ends: bool

    def run(self, step: Step) -> None:
        if not self.ends:
            step.note_remains(f"The adopted swarm {self.swarm_id} runs on, with its networks and volumes.")
