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

_MARKER = ["kubespray/scripts/marker.sh"]


@dataclass(frozen=True)
class Report:
    """What a host says of itself."""

    identity: str
    """Its name in the inventory, its address and its system."""
    variables: str = ""
    """A digest of the variables with which a run last ended there. A member has one."""
    labels: str = ""
    """The same for its labels and taints."""


def is_member(report: Fact[Report]) -> bool:
    return not isinstance(report, Unknown) and bool(report.variables)


class Playbooks:
    def __init__(self, step: Step, job: str, lock: str, labels: Mapping[str, Any] | None = None) -> None:
        """`job` describes the cluster to `rackwright_ansible`, and `lock` is a name that is unique to it."""
        self._step, self._lock, self._work = step, lock, step.hosts.folder
        (self._work / "seen").mkdir()
        (self._work / "job.json").write_text(job, encoding="utf-8")
        (self._work / "marks.json").write_text(json.dumps(labels or {}), encoding="utf-8")
        if job:
            step.log.hide(*json.loads(job)["secrets"].values())

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait until no other step of this run plays on the cluster."""
        with handover_folder(f"{self._lock}.lock").open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def ask(self, node: str, *, patient: bool = True) -> Report:
        words = self._step.hosts.call(node, _MARKER, "describe", patient=patient).split()
        if len(words) not in (3, 5):
            raise Failure(f"{node} does not say what it is", "Check /var/lib/rackwright/kubespray-host there")
        report = Report(" ".join(words[:3]), *words[3:])
        self.introduce(node, report.identity)
        return report

    def survey(self, nodes: Sequence[str]) -> dict[str, Fact[Report]]:
        def report(node: str) -> Fact[Report]:
            return look(lambda: self.ask(node, patient=False))

        return {node: report(node) for node in nodes}

    def introduce(self, node: str, identity: str) -> None:
        """Make a node known to the inventory."""
        (self._work / "seen" / node).write_text(identity, encoding="utf-8")

    def note(self, node: str, variables: str, labels: str) -> None:
        """Have a host remember what a run has brought it to."""
        self._step.hosts.call(node, _MARKER, "note", variables, labels)

    def forget(self, node: str) -> None:
        look(lambda: self._step.hosts.call(node, _MARKER, "unnote", patient=False))

    def play(
        self,
        playbook: str,
        control: Sequence[str],
        workers: Sequence[str],
        limit: Sequence[str],
        *options: str,
    ) -> None:
        """Kubespray works through the first of `control`."""
        self._step.say(f"running {playbook} on {' '.join(limit)}")
        hosts = {"control": control, "workers": workers, "limit": limit}
        self.ansible(
            "play", playbook, *(f"--{name}={' '.join(nodes)}" for name, nodes in hosts.items()), *options
        )

    def remove(self, node: str, members: Sequence[str], *, is_control: bool, is_graceful: bool) -> None:
        others = [each for each in members if each != node]
        control, workers = ([*others, node], []) if is_control else (others, [node])
        options = ["--remove", node, *([] if is_graceful else ["--ungraceful"])]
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
                said = errors.read()
                self._step.log.keep(said)
                raise Outcome(process.returncode, "", said).error("Ansible")
