"""Pure functions that judge whether services are healthy after the loss of a node, or after a deploy."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from rackwright_controller.swarm.views import Node, Service, Task

_STARTING = ("new", "assigned", "accepted", "preparing", "ready", "starting")


def replicas_to_keep(tasks: Sequence[Task], node_id: str) -> dict[str, int]:
    """Return the swarm-wide count of running tasks for each replicated service on this node, by its id."""
    running = [task for task in tasks if task.slot and task.is_up]
    affected = {task.service_id for task in running if task.node_id == node_id}
    return dict(Counter(task.service_id for task in running if task.service_id in affected))


def weakened(
    before: Mapping[str, int], services: Sequence[Service], tasks: Sequence[Task], without: str | None = None
) -> list[str]:
    """Return the services that run fewer tasks than `before`, each with Docker's reason if it gives one.

    Tasks on the node `without` do not count. A service that was scaled down meanwhile needs fewer.
    """
    found = []
    for service in services:
        if service.id not in before:
            continue
        own = [task for task in tasks if task.service_id == service.id and task.desired_state == "running"]
        running = sum(task.is_up and task.node_id != without for task in own)
        if running < min(before[service.id], service.replicas or 0):
            errors = [task.error for task in own if task.error]
            found.append(f"{service.name}: {errors[0]}" if errors else service.name)
    return found


def homeless(
    node_id: str, staying: Sequence[Node], services: Sequence[Service], tasks: Sequence[Task]
) -> list[str]:
    """Return the services that run on this node, if none of the nodes that stay accepts any tasks.

    Whether a service's constraints fit another node is left to Docker's scheduler, during the drain.
    """
    others = [node for node in staying if node.id != node_id and not node.is_departing]
    if any(node.is_ready and node.availability == "active" for node in others):
        return []
    here = {task.service_id for task in tasks if task.node_id == node_id and task.is_up}
    return sorted(service.name for service in services if service.id in here)


def are_others_starting(tasks: Sequence[Task], node_id: str) -> bool:
    """Whether tasks of global services are still starting elsewhere, as on a node that has just come back."""
    return any(
        not task.slot
        and task.node_id != node_id
        and task.desired_state == "running"
        and task.state in _STARTING
        for task in tasks
    )


@dataclass(frozen=True)
class Progress:
    """The state of the rollout of one service of a stack."""

    state: Literal["running", "waiting", "failed"]
    detail: str
    """What is wrong or, in the state `running`, the ids of the tasks."""


def _is_done(task: Task) -> bool:
    """Whether a task is running, or has completed and is not meant to be restarted."""
    return task.is_up or (task.state == "complete" and task.restart_condition != "any")


def _progress(service: Service, tasks: Sequence[Task]) -> Progress:
    errors = [task.error for task in sorted(tasks, key=lambda task: task.created) if task.error]
    reason = f": {errors[-1]}" if errors else ""
    if "paused" in service.update_state or "rollback" in service.update_state:
        return Progress("failed", f"{service.name} (update {service.update_state.replace('_', ' ')}){reason}")
    current = [task for task in tasks if task.container == service.container and _is_done(task)]
    up = {task.slot or task.node_id: task.id for task in current}
    wanted = service.replicas
    if wanted is None:
        wanted = len({task.node_id for task in tasks if task.desired_state != "shutdown"})
    if service.update_state != "completed" or len(up) < wanted:
        return Progress("waiting", f"{service.name} ({len(up)} of {wanted}){reason}")
    return Progress("running", " ".join(sorted(up.values())))


def progress(services: Sequence[Service], tasks: Sequence[Task]) -> list[Progress]:
    """Return the rollout state of each replicated or global service. Jobs are not waited for."""
    return [
        _progress(service, [task for task in tasks if task.service_id == service.id])
        for service in sorted(services, key=lambda service: service.id)
        if service.mode in ("Replicated", "Global")
    ]
