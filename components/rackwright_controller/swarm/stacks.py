"""Deploys compose files as stacks, and removes them."""

import time
from dataclasses import dataclass

from rackwright_controller.errors import Failure
from rackwright_controller.facts import Unknown, look, retry
from rackwright_controller.progress import reporting
from rackwright_controller.step import Step
from rackwright_controller.swarm.docker import Filters, scripts
from rackwright_controller.swarm.managers import Managers, SwarmAddress
from rackwright_controller.swarm.services import Progress, progress
from rackwright_controller.swarm.views import STACK_LABEL

_STEADY_SECONDS = 5
"""How long the same tasks must keep running for a deploy to count as a success, as in Docker itself."""


def _of_stack(stack: str) -> Filters:
    return {"label": [f"{STACK_LABEL}={stack}"]}


@dataclass(frozen=True, kw_only=True)
class Deploy:
    """Deploys a compose file, and waits until its services run."""

    swarm: SwarmAddress
    stack: str
    compose: str
    override: str
    """A second compose file, or an empty string."""
    files: dict[str, str]
    """The contents of the files that the compose file refers to, in base64, by their paths."""
    variables: list[str]
    """The variables for the compose file, each as `NAME=value`."""
    hidden: list[str]
    """Secret values, which are passed only so that they are masked in the output."""
    timeout_seconds: int

    def run(self, step: Step) -> None:
        managers = Managers(step, self.swarm)
        files = [f"{data} {path}" for path, data in self.files.items()]
        arguments = [self.stack, self.compose, self.override, str(len(files)), *files, *self.variables]
        step.hosts.call(managers.serving.host, scripts("deploy"), "deploy", *arguments)
        self._await_services(managers)

    def _progress(self, managers: Managers) -> list[Progress]:
        own = _of_stack(self.stack)
        seen = look(lambda: progress(managers.services(own), managers.tasks(own)))
        return [Progress("waiting", seen.reason)] if isinstance(seen, Unknown) else seen

    def _await_services(self, managers: Managers) -> None:
        since = time.monotonic()
        deadline = since + self.timeout_seconds + _STEADY_SECONDS
        last, trouble = None, ""
        with reporting(f"waiting for the services of {self.stack} to run"):
            while True:
                current = self._progress(managers)
                if current != last:
                    last, since = current, time.monotonic()
                if not_running := [each.detail for each in current if each.state != "running"]:
                    trouble = ", ".join(not_running)
                elif time.monotonic() - since >= _STEADY_SECONDS:
                    return
                if any(each.state == "failed" for each in current) or time.monotonic() > deadline:
                    raise Failure(
                        f"these services do not stay up: {trouble}",
                        f"Correct the compose file. See docker stack ps --no-trunc {self.stack} on a manager",
                    )
                time.sleep(0.5)


@dataclass(frozen=True, kw_only=True)
class RemoveStack:
    """Removes a stack's services, networks, configs and secrets. Its volumes stay."""

    swarm: SwarmAddress
    workloads: str
    """The name under which the `force` setting can switch off the guard `unreachable` for this step."""
    stack: str

    def run(self, step: Step) -> None:
        managers = Managers(step, self.swarm)
        if managers.connect_to_remove(self.workloads, f"the stack {self.stack}"):
            # Networks stay in use until the tasks have stopped.
            retry(lambda: self._remove(managers), 120)

    def _remove(self, managers: Managers) -> None:
        own = _of_stack(self.stack)
        look(lambda: managers.step.hosts.run(managers.serving.host, "docker", "stack", "rm", self.stack))
        left = ["tasks"] if any(task.state == "running" for task in managers.tasks(own)) else []
        kinds = ("services", "networks", "configs", "secrets")
        left += [kind for kind in kinds if managers.read_all(f"/{kind}", dict, own)]
        if left:
            raise Failure(f"Docker does not remove the stack's {' and '.join(left)}")
