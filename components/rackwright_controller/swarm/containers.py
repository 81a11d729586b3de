"""Starts and removes the containers that have a fixed address, and removes their hosts file."""

import json
from dataclasses import dataclass
from functools import partial

from rackwright_controller.errors import Failure, Unreachable
from rackwright_controller.facts import Unknown, look, retry, wait_until
from rackwright_controller.guards import guard_quorum, refuse_on
from rackwright_controller.step import Step, in_parallel
from rackwright_controller.swarm import votes
from rackwright_controller.swarm.docker import Docker, scripts
from rackwright_controller.swarm.managers import Managers, SwarmAddress
from rackwright_controller.swarm.views import Json

_SCRIPTS = scripts("container")


def _has_exited(container: Json) -> bool:
    return bool(
        container["RestartCount"] or container["State"]["Restarting"] or not container["State"]["Running"]
    )


def _free_address_of(managers: Managers, node_id: str) -> None:
    """Remove a dead node that has left the config, since it keeps its containers' addresses until then.

    Fail if the node is down but still in the config.
    """
    node = managers.find_node(node_id)
    if node is None:
        return
    if node.is_departing and wait_until(
        lambda: managers.node(node_id).state == "down", 30, "the swarm to see the node as down"
    ):
        if node.has_vote:
            refuse_on(
                guard_quorum(node_id, votes.voters(managers, managers.nodes()), None), can_be_forced=False
            )
        votes.demote(managers, node_id)
        votes.forget(managers, node_id)
    elif node.state == "down":
        raise Failure(
            f"its address is held by {node.name}, which is down",
            "Take that node out of the config, or start it and remove the container there",
        )


@dataclass(frozen=True, kw_only=True)
class RunContainer:
    """Starts a container at its fixed address, in place of any that was started for the same `owner`."""

    swarm: SwarmAddress
    name: str
    owner: str
    """Identifies the container's declaration in the stack. The container carries it as a label."""
    node: str
    node_id: str
    address: str
    request: str
    """The body of POST /containers/create."""
    hidden: list[str]
    """Secret values, which are passed only so that they are masked in the output."""

    def run(self, step: Step) -> None:
        managers, docker = Managers(step, self.swarm), Docker(step.hosts, self.node)
        if managers.node(self.node_id).availability != "active":
            raise Failure(
                "its host is drained or paused, so Docker attaches nothing there",
                "Set the availability of that host to active, or use another",
            )
        if any(self.name in each.names and each.owner != self.owner for each in docker.containers()):
            raise Failure(
                f"its host has a container named {self.name} that this stack did not start",
                "Remove or rename that one, or use another name",
            )
        request = json.loads(self.request)
        step.hosts.call(self.node, _SCRIPTS, "pull_image", request["Image"])
        holders = {task.node_id for task in managers.attachments() if self.address in task.addresses}
        for node_id in holders - {self.node_id}:
            _free_address_of(managers, node_id)

        step.hosts.call(self.node, _SCRIPTS, "remove_container", self.owner)
        docker.post(f"/containers/create?name={self.name}", request)
        # The swarm takes a moment to free the address.
        retry(lambda: docker.post(f"/containers/{self.name}/start"), 45)
        has_exited = partial(docker.read, f"/containers/{self.name}/json", _has_exited)
        if wait_until(has_exited, 3, "the container to start") or has_exited():
            step.log.keep(step.hosts.call(self.node, _SCRIPTS, "last_output", self.name))
            raise Failure("it exits as soon as it has started")


@dataclass(frozen=True, kw_only=True)
class RemoveContainer:
    """Removes a container, and keeps its volumes. If its host does not answer, it only says so."""

    name: str
    owner: str
    node: str

    def run(self, step: Step) -> None:
        try:
            step.hosts.call(self.node, _SCRIPTS, "remove_container", self.owner)
        except Unreachable as ssh_error:
            step.say(f"{ssh_error.cause}. If it comes back, remove the container {self.name} there")


@dataclass(frozen=True, kw_only=True)
class RemoveHostsFile:
    """Removes the hosts file from the nodes that answer."""

    nodes: list[str]
    file: str

    def run(self, step: Step) -> None:
        def remove(node: str) -> None:
            if isinstance(look(lambda: step.hosts.run(node, "rm", "-f", self.file, patient=False)), Unknown):
                step.say(f"{node} keeps {self.file}")

        in_parallel(4, remove, self.nodes)
