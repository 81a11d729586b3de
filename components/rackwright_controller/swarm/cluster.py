"""Implements the `Cluster` interface for Docker Swarm, so that the shared removal procedure works on it."""

import hashlib
import json
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

from rackwright_controller.cluster import Cluster, Machine, Presence
from rackwright_controller.errors import CommandFailed, Failure, Unreachable
from rackwright_controller.facts import Fact, Unknown, look, retry, wait_until
from rackwright_controller.guards import Guard, LocalVolume, Member, Objection, refuse_on
from rackwright_controller.step import Step
from rackwright_controller.swarm import services, volumes, votes
from rackwright_controller.swarm.docker import Docker, DockerError
from rackwright_controller.swarm.lock import Lock
from rackwright_controller.swarm.managers import Managers, SwarmAddress
from rackwright_controller.swarm.snapshot import restorable_address
from rackwright_controller.swarm.views import GROUP_LABEL, MACHINE_LABEL, NODE_LABEL, TAKEN_DOWN_LABEL, Node

_NO_SUITABLE_NODE = "no suitable node"
_NO_QUORUM = ("does not have a leader", "context deadline exceeded", "not a swarm manager")
_CURL_CANNOT_CONNECT = 7


def machine_label(machine_id: str) -> str:
    """Return the value of `MACHINE_LABEL`, which tells apart machines that have had the same node name."""
    return hashlib.sha256(json.dumps(machine_id).encode()).hexdigest()[:16]


def identify(machine: Machine, nodes: Sequence[Node]) -> Node | None:
    """Return the swarm node that is this machine, or None.

    A node whose join was interrupted has no labels, and is matched by its address.
    """
    labels = {NODE_LABEL: machine.name, MACHINE_LABEL: machine_label(machine.id)}
    labelled = [node for node in nodes if labels.items() <= node.labels.items()]
    unlabelled = [
        node for node in nodes if MACHINE_LABEL not in node.labels and node.address == machine.address
    ]
    return next(iter(labelled + unlabelled), None)


def _taken_down(node: Node) -> Node:
    """Return the node paused if it was active, with a label that records its earlier availability."""
    availability = "pause" if node.availability == "active" else node.availability
    return replace(
        node, availability=availability, labels={TAKEN_DOWN_LABEL: node.availability, **node.labels}
    )


def _put_back(node: Node) -> Node:
    """Return the node with the availability that `_taken_down` recorded, and without that label."""
    labels = dict(node.labels)
    availability = labels.pop(TAKEN_DOWN_LABEL, node.availability)
    return replace(node, availability=availability, labels=labels)


class SwarmCluster(Cluster):
    """A live swarm.

    Call `presence` or `recognise` for a node before acting on it, since those map its name in the stack to
    its id in the swarm.
    """

    volume_kind = "volumes"
    workload_kind = "services"

    def __init__(self, step: Step, address: SwarmAddress, manager_addresses: Collection[str] = ()) -> None:
        """Set up the client. `manager_addresses` are the addresses at which a snapshot may be restored."""
        self.managers = Managers(step, address)
        self._step, self._lock, self._manager_addresses = step, Lock(self.managers), manager_addresses
        self._ids: dict[str, str] = {}

    def recognise(self, node: str, node_id: str) -> None:
        """Note the id under which the swarm knows a node."""
        self._ids[node] = node_id

    def _names(self, nodes: Sequence[Node]) -> dict[str, str]:
        """Return a unique name for each swarm node, by its id.

        A recognised node has its name in the stack. Any other has its own name, or its id if that name is not
        unique.
        """
        known = {node_id: name for name, node_id in self._ids.items()}
        uses = Counter([*self._ids, *(node.name for node in nodes if node.id not in known)])
        names: dict[str, str] = {}
        for node in nodes:
            if node.id in known:
                names[node.id] = known[node.id]
            elif uses[node.name] == 1:
                names[node.id] = node.name
            else:
                names[node.id] = node.id
        return names

    def connect(self, seconds: float, last: str | None = None) -> None:
        self.managers.connect(seconds, last)

    def presence(self, machine: Machine) -> Presence:
        nodes = self.managers.nodes()
        if member := identify(machine, nodes):
            self.recognise(machine.name, member.id)
            return Presence.MEMBER
        has_replacement = any(node.labels.get(NODE_LABEL) == machine.name for node in nodes)
        return Presence.SUCCEEDED if has_replacement else Presence.ABSENT

    def is_down(self, node: str) -> bool:
        return self.managers.node(self._ids[node]).state == "down"

    def local_volumes(self, machine: Machine) -> Sequence[LocalVolume]:
        if "/" in machine.lasting_paths:
            # All of its disks survive, so there is no need to wait for a node that may be dead.
            return []
        docker = Docker(self._step.hosts, machine.name, patient=not self._is_dead(machine))
        try:
            own_id = docker.daemon().node_id
        except Unreachable as error:
            return self._volumes_of_unreachable(machine, error)
        if own_id and own_id != self._ids.get(machine.name, own_id):
            raise Failure(f"another member of the swarm answers at the address of {machine.name}")
        return volumes.listed_by_node(docker.volumes())

    def _is_dead(self, machine: Machine) -> bool:
        """Whether the cloud reports the machine as off or gone, or the operator has forced `unreachable`.

        Nothing else counts as evidence, not even a node's silence.
        """
        return self._step.handover.is_off(machine.id) or Guard.UNREACHABLE in self._step.forced(machine.name)

    def _volumes_of_unreachable(self, machine: Machine, error: Unreachable) -> Sequence[LocalVolume]:
        """Return the local volumes of a node that does not answer over SSH, from the swarm's records.

        The swarm knows only the volumes of the tasks that it remembers. That is accepted only for a dead
        node, so this fails for any other.
        """
        if machine.name not in self._ids:
            raise Failure(f"{error.cause}, and the swarm has no record of it")
        node_id = self._ids[machine.name]
        if not self._is_dead(machine):
            raise Failure(
                f"{error.cause}. If it is lost, switch it off in the cloud or force the guard unreachable, "
                "and the swarm is asked instead"
            )
        if not wait_until(lambda: self.is_down(machine.name), 30, f"the swarm to see {machine.name} as down"):
            raise Failure(f"{error.cause}, although the swarm still hears from it")
        tasks = self.managers.tasks({"node": [node_id]})
        return volumes.remembered_by_swarm(self.managers.node(node_id), tasks, self.managers.attachments())

    def unmanaged_workloads(self, node: str) -> Sequence[str]:
        """Return nothing, since a drain stops only the tasks of services, which the swarm starts again."""
        return []

    def homeless_workloads(self, node: str, leaving: Collection[str]) -> Sequence[str]:
        if node not in self._ids:
            return []
        nodes = self.managers.nodes()
        staying = [each for each in nodes if each.name not in leaving]
        return services.homeless(self._ids[node], staying, self.managers.services(), self.managers.tasks())

    def members(self, group: str) -> Sequence[Member]:
        nodes = self.managers.nodes()
        names = self._names(nodes)
        return [
            Member(names[node.id], node.is_ready, TAKEN_DOWN_LABEL in node.labels)
            for node in nodes
            if node.labels.get(GROUP_LABEL) == group
        ]

    def voters(self) -> Mapping[str, Fact[bool]]:
        nodes = self.managers.nodes()
        names = self._names(nodes)
        return {names[node_id]: works for node_id, works in votes.voters(self.managers, nodes).items()}

    def lock(self, group: str) -> AbstractContextManager[Callable[[], None]]:
        """Hold the swarm's lock. All groups share it, since a service may span them."""
        return self._lock.held()

    def take_down(self, node: str) -> None:
        """Pause the node. A label records its earlier availability, in case the step is interrupted."""
        self.managers.change_node(self._ids[node], _taken_down)

    def put_back(self, node: str) -> None:
        self.managers.change_node(self._ids[node], _put_back)

    def drain(self, node: str, seconds: int) -> Sequence[str]:
        """Drain the node, and return the services that still run on it after the wait.

        Refuse if its replicated services do not come up on other nodes, unless the node is down.
        """
        managers, node_id = self.managers, self._ids[node]
        # Another node that has just come back can cover for this one only once its global services run.
        wait_until(
            lambda: not services.are_others_starting(managers.tasks(), node_id),
            min(seconds, 60),
            "the replacement tasks to start",
        )
        before = services.replicas_to_keep(managers.tasks(), node_id)
        managers.change_node(node_id, lambda found: replace(found, availability="drain"))
        objections = self._await_replacements(node, before, seconds)
        if objections and not self.is_down(node):
            refuse_on(objections)
        if wait_until(lambda: not self._still_running(node), seconds, f"the tasks to leave {node}"):
            return []
        return self._still_running(node)

    def _await_replacements(self, node: str, before: Mapping[str, int], seconds: int) -> list[Objection]:
        """Wait until the services run on other nodes as many tasks as `before`, or return an objection.

        If the scheduler finds no suitable node for a task, this gives up early, since the task is down
        meanwhile.
        """
        managers, start = self.managers, time.monotonic()
        may_strand = Guard.CAPACITY in self._step.forced(node)
        while True:
            seen = look(
                lambda: services.weakened(before, managers.services(), managers.tasks(), self._ids[node])
            )
            weak = [seen.reason] if isinstance(seen, Unknown) else seen
            weak = [each for each in weak if not (may_strand and _NO_SUITABLE_NODE in each)]
            if not weak:
                return []
            lacks_room = any(_NO_SUITABLE_NODE in each for each in weak)
            if time.monotonic() - start > (5 if lacks_room else seconds):
                cause = f"it stays, since these services do not come up on other nodes: {', '.join(weak)}"
                guard = Guard.CAPACITY if lacks_room else Guard.DRAIN
                return [Objection(node, guard, cause, "Make room for them, or scale them down")]
            time.sleep(0.5)

    def _still_running(self, node: str) -> list[str]:
        """Return the services with a task running on the node. A node that is down has none."""
        if self.is_down(node):
            return []
        tasks = self.managers.tasks({"node": [self._ids[node]]})
        running = {task.service_id for task in tasks if task.state == "running"}
        return [each.name for each in self.managers.services() if each.id in running] if running else []

    def remove(self, machine: Machine, silent_voters: Sequence[str]) -> None:
        managers, node = self.managers, machine.name
        if node not in self._ids:
            return
        for node_id, name in self._names(managers.nodes()).items():
            if name in silent_voters:
                votes.demote(managers, node_id)
        votes.demote(managers, self._ids[node])
        if isinstance(look(lambda: self._leave(node)), Unknown):
            self._step.say(f"{node} did not leave by itself")
        votes.forget(managers, self._ids[node])

    def _leave(self, node: str) -> None:
        """Have the host leave the swarm, provided that it still is the swarm node that is being removed."""
        docker = Docker(self._step.hosts, node, patient=False)
        if docker.daemon().node_id == self._ids[node]:
            docker.post("/swarm/leave?force=true")

    def serves(self, node: str) -> bool:
        """Whether the node is a manager with a quorum.

        It retries for long enough that a leader election is not mistaken for a lost quorum.
        """
        try:
            retry(Docker(self._step.hosts, node).swarm, 15)
        except DockerError as error:
            if not any(sign in error.message for sign in _NO_QUORUM):
                raise
            return False
        except CommandFailed as failed:
            if failed.status != _CURL_CANNOT_CONNECT:
                raise
            return False
        return True

    def check_snapshot(self, description: str) -> None:
        restorable_address(description, self._manager_addresses)
