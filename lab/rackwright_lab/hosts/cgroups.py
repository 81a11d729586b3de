"""Creates and removes a cgroup for each host, on machines with cgroup v1, v2 or both."""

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
    """Return the cgroups under which the lab creates its own, one for each hierarchy."""
    # On v2, a cgroup with processes cannot enable controllers for its children, so the caller's own cgroup
    # cannot be the parent.
    if (ROOT / "cgroup.controllers").exists():
        return [ROOT]
    # On v1, the caller's cgroups are the parents, so that the caller's limits also apply to the lab.
    entries = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    found = [ROOT / (kinds.removeprefix("name=") or "unified") / own[1:] for _, kinds, own in entries]
    return [parent for parent in found if parent.exists()]


def _make(group: Path) -> Path:
    group.mkdir(exist_ok=True)
    if (group / "cpuset.memory_migrate").exists():  # a v1 cpuset takes no process while it is empty
        for setting in "cpuset.cpus", "cpuset.mems":
            (group / setting).write_text((group.parent / setting).read_text())
    return group


def _set_subtree_control(group: Path, sign: str, controllers: list[str]) -> None:
    """Enable (`sign` is "+") or disable ("-") controllers for the children of a v2 cgroup."""
    if controllers:
        (group / "cgroup.subtree_control").write_text(" ".join(sign + name for name in controllers))


def create() -> None:
    """Create the lab's cgroups, after recording what `remove` will have to undo."""
    groups = [parent / _LAB for parent in _parents()]
    unified = groups == [ROOT / _LAB]
    enabled = set((ROOT / "cgroup.subtree_control").read_text().split()) if unified else _KUBELET_NEEDS
    borrowed = sorted(_KUBELET_NEEDS - enabled)
    _RECORD.write_text(json.dumps({"groups": list(map(str, groups)), "borrowed": borrowed}))
    try:
        _set_subtree_control(ROOT, "+", borrowed)
    except OSError as error:
        raise LabError(
            f"The lab needs the cgroup controllers {', '.join(borrowed)}, and cannot enable them in "
            f"{ROOT}: {error.strerror}. Run it on a machine or a virtual machine, not in a container."
        ) from None
    for group in groups:
        _make(group)
        # Raise the CPU weight. By default all hosts together get the share of one thread outside the lab, and
        # etcd starves while Pulumi runs.
        for setting, weight in ("cpu.shares", 16384), ("cpu.weight", 1600):
            if (group / setting).exists():
                (group / setting).write_text(str(weight))
        if unified:
            _set_subtree_control(group, "+", (group / "cgroup.controllers").read_text().split())


def _groups() -> list[Path]:
    return [Path(group) for group in json.loads(_RECORD.read_text())["groups"]]


def create_for_host(name: str) -> list[Path]:
    """Create a host's cgroup in each hierarchy, and return their paths."""
    return [_make(group / name) for group in _groups()]


def remove_groups(groups: list[Path]) -> None:
    """Remove cgroups with all their descendants, waiting for their processes to end."""

    def removed() -> bool:
        for group in groups:
            for below in [*sorted(group.glob("**/"), reverse=True)]:
                with suppress(OSError):  # busy until the last process has gone
                    below.rmdir()
        return not any(group.exists() for group in groups)

    wait_for(removed, f"the processes in {groups[0]} to end", 60)


def remove() -> None:
    """Remove the lab's cgroups, and disable the controllers that `create` enabled in the root cgroup."""
    if _RECORD.exists():
        remove_groups(_groups())
        with suppress(OSError):  # fails if another cgroup has started to use them
            _set_subtree_control(ROOT, "-", json.loads(_RECORD.read_text())["borrowed"])
