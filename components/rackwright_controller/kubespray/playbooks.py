"""Running Kubespray's playbooks through `rackwright_ansible`, one at a time in a cluster."""

import fcntl
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from rackwright_controller.errors import Failure
from rackwright_controller.facts import Fact, Unknown, look
from rackwright_controller.handover import handover_folder
from rackwright_controller.process import Outcome
from rackwright_controller.step import Step

_MARKER = ["distributions/kubespray/scripts/marker.sh"]


@dataclass(frozen=True)
class Report:
    """What a host reports about itself and about the last Kubespray run on it."""

    identity: str
    """Its name in the inventory, its address and its system."""
    variables: str = ""
    """A digest of the variables of the last run that finished there. Only a cluster member has one."""
    labels: str = ""
    """A digest of the labels and taints that this run applied."""


def is_member(report: Fact[Report]) -> bool:
    """Whether the host has answered, and a Kubespray run has finished on it."""
    return not isinstance(report, Unknown) and bool(report.variables)


class Playbooks:
    """Runs playbooks on one cluster, and reads and writes each host's record of its last run."""

    def __init__(self, step: Step, job: str, lock: str, labels: Mapping[str, Any] | None = None) -> None:
        """Write the input files of `rackwright_ansible` into the step's folder.

        `job` describes the cluster, and `lock` is a name that is unique to that cluster.
        """
        self._step, self._lock, self._work = step, lock, step.hosts.folder
        (self._work / "seen").mkdir()
        (self._work / "job.json").write_text(job, encoding="utf-8")
        (self._work / "marks.json").write_text(json.dumps(labels or {}), encoding="utf-8")
        if job:
            step.log.hide(*json.loads(job)["secrets"].values())

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Hold a file lock, so that no other step of this run starts a playbook on the cluster."""
        with handover_folder(f"{self._lock}.lock").open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def ask(self, node: str, *, patient: bool = True) -> Report:
        """Return a host's report, and make the host known to the inventory."""
        words = self._step.hosts.call(node, _MARKER, "describe", patient=patient).split()
        if len(words) not in (3, 5):
            raise Failure(f"{node} does not say what it is", "Check /var/lib/rackwright/kubespray-host there")
        report = Report(" ".join(words[:3]), *words[3:])
        self.introduce(node, report.identity)
        return report

    def ask_all(self, nodes: Sequence[str]) -> dict[str, Fact[Report]]:
        """Return the report of each host, or `Unknown` for one that gives none. No login is retried."""

        def report(node: str) -> Fact[Report]:
            return look(lambda: self.ask(node, patient=False))

        return {node: report(node) for node in nodes}

    def introduce(self, node: str, identity: str) -> None:
        """Make a node known to the inventory."""
        (self._work / "seen" / node).write_text(identity, encoding="utf-8")

    def note(self, node: str, variables: str, labels: str) -> None:
        """Record on a host the digests of the variables and labels that a run has applied."""
        self._step.hosts.call(node, _MARKER, "note", variables, labels)

    def forget(self, node: str) -> None:
        """Delete a host's record of its last run, if the host answers."""
        look(lambda: self._step.hosts.call(node, _MARKER, "unnote", patient=False))

    def play(
        self,
        playbook: str,
        control: Sequence[str],
        workers: Sequence[str],
        limit: Sequence[str],
        *options: str,
    ) -> None:
        """Run a playbook on the hosts in `limit`, with `control` and `workers` as the inventory.

        Kubespray manages the cluster through the first host of `control`.
        """
        self._step.say(f"running {playbook} on {' '.join(limit)}")
        resolvers = self._step.hosts.call(control[0], _MARKER, "resolvers").split() if control else []
        lists = {"control": control, "workers": workers, "limit": limit, "resolvers": resolvers}
        self.ansible(
            "play", playbook, *(f"--{name}={' '.join(items)}" for name, items in lists.items()), *options
        )

    def remove(
        self, node: str, members: Sequence[str], *, is_control: bool, is_graceful: bool, is_lost: bool
    ) -> None:
        """Run remove-node.yml for a node. `members` are the control nodes that are in the cluster.

        `is_lost` says that the machine which ran the node's pods does not answer, or is gone.
        """
        others = [each for each in members if each != node]
        control, workers = ([*others, node], []) if is_control else (others, [node])
        options = [
            "--remove",
            node,
            *([] if is_graceful else ["--ungraceful"]),
            *(["--lost"] if is_lost else []),
        ]
        self.play("remove-node.yml", control, workers, [*others, node], *options)

    def ansible(self, *arguments: str) -> None:
        """Run `rackwright_ansible`, and show its progress."""
        command = [sys.executable, "-m", "rackwright_ansible", str(self._work), *arguments]
        with (
            tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace", dir=self._work) as errors,
            subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=errors, encoding="utf-8", errors="replace"
            ) as process,
        ):
            for line in process.stdout or ():
                self._step.say(line.rstrip())
            if process.wait():
                errors.seek(0)
                stderr = errors.read()
                self._step.log.keep(stderr)
                raise Outcome(process.returncode, "", stderr).error("Ansible")
