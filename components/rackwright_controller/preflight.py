"""The check that runs the guards before Pulumi deletes any resource of a node.

A removal asks the guards itself, but by then Pulumi has deleted what depends on the node, and a step that an
earlier release stored may not know all guards.
"""

from dataclasses import dataclass, field

from rackwright_controller.backup.restore import Restore
from rackwright_controller.cluster import Cluster, Machine, Presence
from rackwright_controller.errors import Failure
from rackwright_controller.guards import Guard, Objection, refuse_on
from rackwright_controller.removal import CONNECT_SECONDS, objections_to_loss, objections_without_cluster
from rackwright_controller.step import Step


@dataclass(frozen=True, kw_only=True)
class Preflight:
    """The machines that a run is about to delete, or the restore that it is about to begin."""

    machines: list[Machine] = field(default_factory=list)
    leaving_for_good: list[str] = field(default_factory=list)
    """The nodes whose workloads must fit on the other nodes that the cluster has at present."""
    restore: Restore | None = None

    @property
    def is_empty(self) -> bool:
        return not self.machines and self.restore is None

    def check(self, step: Step, cluster: Cluster) -> str | None:
        """Refuse if a guard that is not forced objects. For a restore, return the verified snapshot's id."""
        if self.restore:
            return self.restore.prepare(step, cluster)
        if self.machines:
            refuse_on(self._objections(step, cluster))
        return None

    def _objections(self, step: Step, cluster: Cluster) -> list[Objection]:
        is_unreachable_forced = all(Guard.UNREACHABLE in step.forced(each.name) for each in self.machines)
        try:
            cluster.connect(0 if is_unreachable_forced else CONNECT_SECONDS)
        except Failure as failure:
            found = [objections_without_cluster(each, failure) for each in self.machines]
        else:
            found = [
                objections_to_loss(cluster, each, self.leaving_for_good)
                for each in self.machines
                if cluster.presence(each) is not Presence.SUCCEEDED
            ]
        return [
            each for objections in found for each in objections if each.guard not in step.forced(each.node)
        ]
