"""Prepares a restore: verifies the snapshot and saves the control nodes' data before any is deleted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto

from rackwright_controller.cluster import Cluster
from rackwright_controller.errors import Failure
from rackwright_controller.facts import Fact, Unknown, look
from rackwright_controller.guards import Guard, Objection, refuse_on
from rackwright_controller.library import HOST_LIBRARY
from rackwright_controller.parsing import parse_json
from rackwright_controller.removal import overwrite_objection
from rackwright_controller.step import Step

_ID_LENGTH = 64


class Condition(Enum):
    """The state of a control node that a restore replaces."""

    SERVING = auto()
    """It still serves the cluster."""
    SURVIVING = auto()
    """It answers over SSH, but does not serve the cluster."""
    OFF = auto()
    """The cloud says that it is off or gone."""


def guard_restore(conditions: Mapping[str, Fact[Condition]], snapshot: Fact[str]) -> list[Objection]:
    """Object if a control node may still serve the cluster, or if the snapshot is not verified."""
    objections = []
    for node, condition in conditions.items():
        if isinstance(condition, Unknown):
            cause = f"{condition.reason}, and may be running a healthy cluster"
            remedy = (
                "Check that allow_from holds your address. If the server is lost, switch it off in the cloud"
            )
            objections.append(Objection(node, Guard.UNREACHABLE, cause, remedy))
        elif condition is Condition.SERVING:
            objections.append(overwrite_objection(node))
        if isinstance(snapshot, Unknown):
            remedy = (
                "Correct restore or the backup settings, or take restore out. No machine has been touched"
            )
            objections.append(Objection(node, Guard.SNAPSHOT, snapshot.reason, remedy))
    return objections


@dataclass(frozen=True)
class _ListedSnapshot:
    """One snapshot in restic's listing."""

    id: str
    time: datetime
    hostname: str


@dataclass(frozen=True, kw_only=True)
class Restore:
    """A requested restore, with all that is needed to check it before any machine is deleted."""

    snapshot: str
    """The snapshot's id, a prefix of it, or `latest`."""
    store: dict[str, str]
    """The variables that services/backup/scripts/store.sh reads."""
    scripts: list[str]
    """The distribution's scripts, which define `describe_snapshot` and `collect_stopped`."""
    nodes: list[str]
    """The control nodes that the restore replaces."""
    off: list[str] = field(default_factory=list)
    """The control nodes that the cloud reports as switched off or gone."""
    others: list[str] = field(default_factory=list)
    """Hosts that can read the snapshot if no control node does."""
    verified: str = ""
    """The id that an earlier attempt at this restore has verified, with the same settings."""

    def prepare(self, step: Step, cluster: Cluster) -> str:
        """Verify the snapshot and save the data of the reachable control nodes, or refuse.

        Return the snapshot's id. If it could not be verified and that guard is forced, return `snapshot` as
        it was given.
        """
        step.log.hide(self.store["PASSWORD"], self.store["KEY"])
        conditions = {node: self._condition(step, cluster, node) for node in self.nodes}
        survivors = [
            node for node in self.nodes if conditions[node] in (Condition.SERVING, Condition.SURVIVING)
        ]
        snapshot = look(lambda: self._verify(step, cluster, [*survivors, *self.others]))
        objections = guard_restore(conditions, snapshot)
        refuse_on([each for each in objections if each.guard not in step.forced(each.node)])
        for node in survivors:
            self._save(step, node)
        return self.snapshot if isinstance(snapshot, Unknown) else snapshot

    def _condition(self, step: Step, cluster: Cluster, node: str) -> Fact[Condition]:
        if node in self.off:
            return Condition.OFF
        login = look(lambda: step.hosts.run(node, "true"))
        serves = login if isinstance(login, Unknown) else look(lambda: cluster.serves(node))
        if isinstance(serves, Unknown):
            return serves
        return Condition.SERVING if serves else Condition.SURVIVING

    def _with_store(self, step: Step, host: str, *call: str) -> str:
        """Call a shell function on a host, with the settings of the backup store in place."""
        scripts = [
            *HOST_LIBRARY,
            "services/backup/scripts/store.sh",
            "services/backup/scripts/program.sh",
            *self.scripts,
            "services/backup/scripts/restore.sh",
        ]
        settings = [f"{name}={value}" for name, value in self.store.items()]
        return step.hosts.call(host, scripts, "with_store", *settings, "--", *call)

    def _verify(self, step: Step, cluster: Cluster, hosts: Sequence[str]) -> str:
        """Return the snapshot's full id from the first host that can verify it.

        If no host answers, the id that an earlier attempt has verified is accepted.
        """
        failures = []
        for host in filter(step.hosts.answers, hosts):
            try:
                return self._verify_on(step, cluster, host)
            except Failure as failure:
                failures.append(failure.cause)
        if len(self.verified) == _ID_LENGTH and not failures:
            return self.verified
        reason = failures[0] if failures else "no machine of the cluster answers that could read it"
        raise Failure(f"the snapshot {self.snapshot} cannot be restored: {reason}")

    def _verify_on(self, step: Step, cluster: Cluster, host: str) -> str:
        wanted = self.snapshot
        step.say(f"verifying the snapshot {wanted} on {host}")
        listing = self._with_store(step, host, "list_snapshots")
        listed = sorted(parse_json(list[_ListedSnapshot], listing, "restic"), key=lambda each: each.time)
        # This leaves out the snapshots that `_save` takes of single nodes.
        ids = [each.id for each in listed if each.hostname == "rackwright"]
        if wanted == "latest":
            matching = ids[-1:]
        else:
            matching = [each.id for each in listed if each.id.startswith(wanted)]
        if len(matching) != 1:
            newest = " ".join(each[:8] for each in ids[-5:])
            raise Failure(f"the store has no such snapshot. Its newest are: {newest or 'none'}")
        cluster.check_snapshot(self._with_store(step, host, "verify_snapshot", matching[0]).strip())
        return matching[0]

    def _save(self, step: Step, node: str) -> None:
        """Save a control node's own cluster data in the backup store. Refuse if that fails, unless forced."""
        step.say(f"saving what {node} holds of the cluster, with the tag before-restore")
        saved = look(lambda: self._with_store(step, node, "save_survivor", node))
        if isinstance(saved, Unknown) and Guard.SNAPSHOT not in step.forced(node):
            cause = f"what {node} holds of the cluster cannot be saved first, since {saved.reason}"
            refuse_on([Objection(node, Guard.SNAPSHOT, cause, "Correct what the output below reports")])
