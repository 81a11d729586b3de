"""Updates and reboots the nodes of a group, and restarts Docker where its settings have changed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from rackwright_controller import removal
from rackwright_controller.errors import Failure
from rackwright_controller.facts import look, wait_until
from rackwright_controller.guards import Guard, refuse_on
from rackwright_controller.library import HOST_LIBRARY
from rackwright_controller.parsing import parse_json
from rackwright_controller.step import Step, in_parallel
from rackwright_controller.swarm import services
from rackwright_controller.swarm.cluster import SwarmCluster
from rackwright_controller.swarm.docker import Docker, scripts
from rackwright_controller.swarm.managers import Managers, SwarmAddress
from rackwright_controller.swarm.views import TAKEN_DOWN_LABEL
from rackwright_controller.swarm.votes import guard_restart

_MAINTENANCE = "remote/scripts/maintenance.sh"
_SCRIPTS = scripts("api", "staging", "restart")


@dataclass(frozen=True)
class _Work:
    """Whether a node needs a package update or a Docker restart, as `pending_work` prints it there."""

    node_id: str
    update: bool
    restart: bool


def _has_reported(managers: Managers, node_id: str, stopped: Collection[str] = ()) -> bool:
    """Whether the node is back, and the swarm has heard that the restart stopped these tasks."""
    node = managers.node(node_id)
    if not node.is_ready or (node.has_vote and not node.is_reachable):
        return False
    return not any(
        task.id in stopped and task.state == "running" for task in managers.tasks({"node": [node_id]})
    )


@dataclass(frozen=True, kw_only=True)
class Restart:
    """Updates and reboots nodes, or restarts their Docker, one at a time under the swarm's lock."""

    swarm: SwarmAddress
    group: str
    nodes: list[str]
    max_unavailable: int
    updates: str
    """The `updates` setting. A node is updated if this is set and differs from the value that it recorded."""
    version: str
    backup_program: str
    timeout_seconds: int

    def run(self, step: Step) -> None:
        cluster = SwarmCluster(step, self.swarm)
        work: dict[str, _Work] = {}
        # Most runs find nothing to do, so all nodes are asked at once.
        in_parallel(8, lambda node: work.update({node: self._pending_work(step, node)}), self.nodes)
        members = [node for node in self.nodes if work[node].node_id]
        for node in members:
            cluster.recognise(node, work[node].node_id)
        self._end_interrupted_updates(cluster, work)

        pending = [node for node in members if work[node].update]
        if pending and self.backup_program:
            program = f"/usr/local/sbin/{self.backup_program}"
            step.hosts.run(cluster.managers.serving.host, program, "now", "before-upgrade", seconds=3600)
        for node in pending:
            self._update(step, cluster, node, work[node].node_id)
        for node in members:
            if work[node].restart:
                self._restart(step, cluster, node, work[node].node_id)

    def _pending_work(self, step: Step, node: str) -> _Work:
        return parse_json(_Work, step.hosts.call(node, _SCRIPTS, "pending_work", self.updates), node)

    @staticmethod
    def _end_interrupted_updates(cluster: SwarmCluster, work: Mapping[str, _Work]) -> None:
        """Put back in service the nodes that an interrupted update took down, if they need no update."""
        idle = {each.node_id: node for node, each in work.items() if not each.update}
        for member in cluster.managers.nodes():
            if member.id in idle and TAKEN_DOWN_LABEL in member.labels:
                cluster.put_back(idle[member.id])

    @staticmethod
    def _require_quorum(step: Step, cluster: SwarmCluster, node: str, node_id: str) -> None:
        """Refuse to restart a manager if the swarm would lose its quorum meanwhile, unless that is forced."""
        if Guard.QUORUM in step.forced(node) or not cluster.managers.node(node_id).has_vote:
            return
        if not wait_until(
            lambda: not guard_restart(node, cluster.voters()), 20, "the other managers to be healthy"
        ):
            refuse_on(guard_restart(node, look(cluster.voters)))

    def _update(self, step: Step, cluster: SwarmCluster, node: str, node_id: str) -> None:
        """Drain a node, update its packages, reboot it, and put it back in service."""
        hosts, seconds, forced = step.hosts, self.timeout_seconds, step.forced(node)
        terms = removal.Downtime(
            node=node,
            group=self.group,
            needed=self.nodes,
            max_unavailable=self.max_unavailable,
            patience_seconds=seconds,
            forced=forced,
        )
        cluster.managers.connect(last=node)
        with cluster.lock(self.group) as confirm_lock:
            step.say(f"updating {node}")
            with removal.back_in_service_on_failure(cluster, node):
                removal.take_down(step, cluster, terms)
                self._require_quorum(step, cluster, node, node_id)
                if Guard.DRAIN not in forced:
                    removal.drain(cluster, node, seconds)
                confirm_lock()
            hosts.call(node, [*HOST_LIBRARY, _MAINTENANCE, *_SCRIPTS], "update_all", self.version)
            self._reboot(step, node)
            docker = Docker(hosts, node)
            if not wait_until(
                lambda: docker.daemon().state == "active" and _has_reported(cluster.managers, node_id),
                seconds,
                f"{node} to be ready again",
            ):
                raise Failure(f"{node} is not ready after its reboot", "See journalctl -u docker there")
            cluster.put_back(node)
            hosts.call(node, _SCRIPTS, "finish_update", self.updates)

    def _reboot(self, step: Step, node: str) -> None:
        step.say(f"rebooting {node}")
        step.hosts.call(node, [_MAINTENANCE], "order_reboot")
        if not wait_until(
            lambda: step.hosts.succeeds(node, [_MAINTENANCE], "has_rebooted", patient=False),
            2 * self.timeout_seconds,
            f"{node} to come back from its reboot",
        ):
            raise Failure(f"{node} has not come back from its reboot", "Look at its console")

    def _restart(self, step: Step, cluster: SwarmCluster, node: str, node_id: str) -> None:
        """Restart Docker on a node without a drain, and wait until its replicated services have recovered."""
        managers, seconds = cluster.managers, self.timeout_seconds
        managers.connect(last=node)
        with cluster.lock(self.group) as confirm_lock:
            self._require_quorum(step, cluster, node, node_id)
            tasks = managers.tasks()
            before = services.replicas_to_keep(tasks, node_id)
            running = {task.id for task in tasks if task.node_id == node_id and task.state == "running"}
            confirm_lock()
            step.say(f"restarting Docker on {node}")
            step.hosts.call(node, _SCRIPTS, "restart_docker")
            if not wait_until(
                lambda: _has_reported(managers, node_id, running), seconds, "the node to report its tasks"
            ):
                raise Failure(
                    f"{node} is not ready after its Docker was restarted", "See journalctl -u docker there"
                )

            def weakened() -> list[str]:
                return services.weakened(before, managers.services(), managers.tasks())

            if not wait_until(
                lambda: not weakened(), seconds, "the services to have all of their replicas"
            ) and (weak := weakened()):
                raise Failure(
                    f"these services have not recovered from the restart of {node}: {', '.join(weak)}",
                    "See docker service ps on a manager",
                )
