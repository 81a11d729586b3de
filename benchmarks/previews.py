"""The first preview of a Kubernetes cluster on OpenStack, with few workers and with many."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.rig import OPERATORS, RUNS, Figure, Run, project, run

_LIFT_QUOTA = "import openstack; openstack.connect('admin').set_network_quotas('lab', port=-1)"


def _config(workers: int) -> dict[str, Any]:
    return {
        "name": "wide",
        "openstack": {"image": "debian-12"},
        "bastion": {"size": "m1.small", "allow_from": OPERATORS},
        "control_plane": {"size": "m1.small", "count": 3},
        "pools": {"general": {"size": "m1.small", "count": workers}},
    }


def _preview(folder: Path, workers: int) -> Run:
    with project(folder, f"workers-{workers}") as stack:
        stack.configure(_config(workers))
        return stack.preview()


def _median(runs: Iterable[Run]) -> Run:
    seconds, gib = zip(*((each.seconds, each.gib) for each in runs), strict=True)
    return Run(median(seconds), median(gib), "")


def measure(folder: Path) -> Iterator[Figure]:
    run(sys.executable, "-c", _LIFT_QUOTA)
    previews = []
    for workers in 50, 500:
        preview = _median([_preview(folder, workers) for _ in range(RUNS)])
        previews.append(preview)
        yield Figure(f"preview of {workers} workers, s", preview.seconds)
        yield Figure("  memory, GiB", preview.gib, below=1 if workers == 500 else None)
    few, many = previews
    yield Figure("time at 500 over that at 50", many.seconds / few.seconds, at_most=10)
    yield Figure("memory at 500 over that at 50", many.gib / few.gib, at_most=10)
