"""A kubeadm cluster on OpenStack: its first plain preview, and the state that a worker adds."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.rig import BASELINE, OPERATORS, Figure, Run, project, run
from rackwright_lab.build.conda import KUBERNETES_VERSION

_LIFT_QUOTA = "import openstack; openstack.connect('admin').set_network_quotas('lab', port=-1)"


def _config(workers: int) -> dict[str, Any]:
    return {
        "name": "wide",
        "openstack": {"image": "debian-12"},
        "bastion": {"size": "m1.small", "allow_from": OPERATORS},
        "kubeadm": {"version": KUBERNETES_VERSION},
        "control_plane": {"size": "m1.medium", "count": 3},
        "pools": {"general": {"size": "m1.small", "count": workers}},
    }


def _preview(folder: Path, commit: str | None) -> Run:
    with project(folder, "preview", commit=commit) as stack:
        stack.configure(_config(200))
        return stack.pulumi("preview", weigh=True)


def measure_preview(folder: Path) -> Iterator[Figure]:
    run(sys.executable, "-c", _LIFT_QUOTA)
    now = _preview(folder, None)
    yield Figure("first preview of 200 workers, s", now.seconds)
    yield Figure("  memory, GiB", now.gib, below=1.5)
    before = _preview(folder, BASELINE)
    yield Figure(f"  with {BASELINE}, s", before.seconds)
    yield Figure("  its memory, GiB", before.gib)
    yield Figure("  times as fast", before.seconds / now.seconds, at_least=3)


def measure_state(folder: Path) -> Iterator[Figure]:
    """Add a second worker to a real cluster."""
    sizes = []
    with project(folder, "state") as stack:
        try:
            for workers in 1, 2:
                stack.configure(_config(workers))
                stack.set_up()
                sizes.append(stack.state_kib())
        finally:
            stack.pulumi("destroy", "--yes", "--skip-preview")
    yield Figure("state that a worker adds on OpenStack, KiB", sizes[1] - sizes[0], at_most=50)
