"""The backup operations that are the same for every distribution."""

from dataclasses import dataclass

from rackwright_controller.step import Operation, Step


@dataclass(frozen=True, kw_only=True)
class TakeSnapshot:
    """Runs the backup program on the first node that answers."""

    nodes: list[str]
    program: str

    def run(self, step: Step) -> None:
        node = next(filter(step.hosts.answers, self.nodes), self.nodes[0])
        step.hosts.run(node, f"/usr/local/sbin/{self.program}", "now", seconds=3600)


OPERATIONS: dict[str, type[Operation]] = {"snapshot": TakeSnapshot}
