"""A control group for each host, on cgroup v1, hybrid and v2 machines."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from rackwright_lab.errors import LabError
from rackwright_lab.paths import RUN
from rackwright_lab.process import wait_for

ROOT = Path("/sys/fs/cgroup")
_LAB = "rackwright-lab-" + hashlib.sha256(bytes(RUN)).hexdigest()[:8]
_RECORD = RUN / "cgroups.json"
_KUBELET_NEEDS = {"cpu", "cpuset", "memory", "pids"}


def _parents() -> list[Path]:
    # On v2 a group with processes cannot hand controllers down, so the caller's own is of no use.
    if (ROOT / "cgroup.controllers").exists():
        return [ROOT]
    # On v1 it is, and the caller's limits then hold for the lab too.
    entries = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    found = [ROOT / (kinds.removeprefix("name=") or "unified") / own[1:] for _, kinds, own in entries]
    return [parent for parent in found if parent.exists()]


def _make(group: Path) -> Path:
    group.mkdir(exist_ok=True)
    if (group / "cpuset.memory_migrate").exists():  # a v1 cpuset takes no process while it is empty
        for setting in "cpuset.cpus", "cpuset.mems":
            (group / setting).write_text((group.parent / setting).read_text())
    return group


def _hand_down(group: Path, sign: str, controllers: list[str]) -> None:
    if controllers:
        (group / "cgroup.subtree_control").write_text(" ".join(sign + name for name in controllers))


def create() -> None:
    """Make the lab's groups, having first recorded what `remove` must undo."""
    groups = [parent / _LAB for parent in _parents()]
    unified = groups == [ROOT / _LAB]
    enabled = set((ROOT / "cgroup.subtree_control").read_text().split()) if unified else _KUBELET_NEEDS
    borrowed = sorted(_KUBELET_NEEDS - enabled)
    _RECORD.write_text(json.dumps({"groups": list(map(str, groups)), "borrowed": borrowed}))
    try:
        _hand_down(ROOT, "+", borrowed)
    except OSError as error:
        raise LabError(
            f"The lab needs the cgroup controllers {', '.join(borrowed)}, and cannot enable them in "
            f"{ROOT}: {error.strerror}. Run it on a machine or a virtual machine, not in a container."
        ) from None
    for group in groups:
        _make(group)
        # Otherwise all hosts together weigh as much as one thread beside them, and etcd starves under Pulumi.
        for setting, weight in ("cpu.shares", 16384), ("cpu.weight", 1600):
            if (group / setting).exists():
                (group / setting).write_text(str(weight))
        if unified:
            _hand_down(group, "+", (group / "cgroup.controllers").read_text().split())


def _groups() -> list[Path]:
    return [Path(group) for group in json.loads(_RECORD.read_text())["groups"]]


def create_for_host(name: str) -> list[Path]:
    return [_make(group / name) for group in _groups()]


def remove_groups(groups: list[Path]) -> None:
    def removed() -> bool:
        for group in groups:
            for below in [*sorted(group.glob("**/"), reverse=True)]:
                with suppress(OSError):  # busy until the last process has gone
                    below.rmdir()
        return not any(group.exists() for group in groups)

    wait_for(removed, f"the processes in {groups[0]} to end", 60)


def remove() -> None:
    if _RECORD.exists():
        remove_groups(_groups())
        with suppress(OSError):  # another group has come to use them
            _hand_down(ROOT, "-", json.loads(_RECORD.read_text())["borrowed"])
