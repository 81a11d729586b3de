"""Reaching a swarm through whichever of its managers works."""

from collections.abc import Callable
from dataclasses import dataclass

from rackwright_controller.errors import Failure
from rackwright_controller.facts import retry
from rackwright_controller.guards import Guard
from rackwright_controller.step import Step
from rackwright_controller.swarm.docker import Api, Docker, DockerError, Filters
from rackwright_controller.swarm.views import Config, Network, Node, Service, Task

ELECTION_SECONDS = 45
"""How long a swarm may be without a leader, or busy with other changes, before that counts as a failure."""


@dataclass(frozen=True, kw_only=True)
class SwarmAddress:
    """Identifies a swarm in a request, and names the managers through which to reach it."""

    id: str
    control_plane: str
    """The name of the group of managers, under which the running program hands over its current nodes."""
    managers: list[str]
    """The managers' names at the time when the request was stored."""


class Managers(Api):
    """The API of a swarm. When the manager that serves it fails, the next request finds another."""

    def __init__(self, step: Step, address: SwarmAddress) -> None:
        self.step, self.id = step, address.id
        declared = step.handover.nodes(address.control_plane) or []
        self._names = list(dict.fromkeys([*declared, *address.managers]))
        self._serving: Docker | None = None
        self._last: str | None = None

    def connect(self, seconds: float = ELECTION_SECONDS, last: str | None = None) -> Docker:
        """Find a manager that has a quorum. From here on, the node `last` is used only as a last resort."""
        self._last = last
        self._serving = serving = retry(self._find, seconds)
        return serving

    def _find(self) -> Docker:
        reasons = []
        for name in sorted(self._names, key=lambda name: name == self._last):
            docker = Docker(self.step.hosts, name, patient=False)
            try:
                if docker.swarm().id == self.id:
                    return docker
                reasons.append(f"{name} manages another swarm")
            except Failure as failure:
                reasons.append(failure.cause)
        self.step.log.keep("\n".join(reasons))
        raise Failure(
            f"none of {' '.join(self._names)} answers as a manager of this swarm with a quorum",
            "Check that allow_from holds your address, start the managers, and unlock them if the swarm is "
            "locked. rackwright status tells more",
        )

    def connect_to_remove(self, name: str, what: str) -> bool:
        """Connect in order to remove `what`, and return whether a manager answers.

        If none does, `what` is left behind in a destroy, or if the guard `unreachable` is forced for `name`.
        In any other case this raises `Failure`.
        """
        may_stay = Guard.UNREACHABLE in self.step.forced(name) or self.step.is_destroy()
        try:
            self.connect(0 if may_stay else ELECTION_SECONDS)
        except Failure as failure:
            if not may_stay:
                force = f"To go on without them, give the control plane force: {{{name}: [unreachable]}}"
                raise Failure(failure.cause, f"{failure.advice}. {force}") from None
            self.step.say(f"No manager answers. If the swarm comes back, it still has {what}.")
            return False
        return True

    @property
    def serving(self) -> Docker:
        """The manager that requests go to."""
        return self._serving or self.connect(last=self._last)

    def request(self, method: str, path: str, body: str = "") -> str:
        """Send a request to a working manager, and return the body of the response.

        Unless Docker rejects the request with a status below 500, a failed GET is tried once more on
        whichever manager works then. The caller must retry a write itself.
        """
        serving = self.serving
        try:
            return serving.request(method, path, body)
        except Failure as failure:
            if isinstance(failure, DockerError) and failure.status < 500:
                raise
            self._serving = None
            if method != "GET":
                raise
        return self.serving.request(method, path, body)

    def nodes(self) -> list[Node]:
        nodes = self.read_all("/nodes", Node.parse)
        if not any(node.has_vote for node in nodes):
            raise Failure("the swarm lists no manager among its nodes", "See docker node ls on a manager")
        return nodes

    def find_node(self, node_id: str) -> Node | None:
        return next((node for node in self.nodes() if node.id == node_id), None)

    def node(self, node_id: str) -> Node:
        return self.read(f"/nodes/{node_id}", Node.parse)

    def change_node(self, node_id: str, change: Callable[[Node], Node]) -> None:
        """Update a node to what `change` returns for it.

        It retries if another update or an election interferes.
        """

        def attempt() -> None:
            node = self.node(node_id)
            if (changed := change(node)) != node:
                self.post(f"/nodes/{node_id}/update?version={node.version}", changed.spec)

        retry(attempt, ELECTION_SECONDS)

    def tasks(self, filters: Filters | None = None) -> list[Task]:
        """Return the tasks that match the filters. By default Docker lists only those of services."""
        return self.read_all("/tasks", Task.parse, filters)

    def attachments(self) -> list[Task]:
        """Return the tasks that represent standalone containers on overlay networks."""
        return self.tasks({"runtime": ["attachment"]})

    def services(self, filters: Filters | None = None) -> list[Service]:
        return self.read_all("/services", Service.parse, filters)

    def networks(self) -> list[Network]:
        return self.read_all("/networks", Network.parse, {"scope": ["swarm"]})

    def configs(self, label: str) -> list[Config]:
        """Return the config objects with this label, given as `key` or `key=value`."""
        return self.read_all("/configs", Config.parse, {"label": [label]})
