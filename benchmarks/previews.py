"""The first preview of a Kubernetes cluster on OpenStack, beside that of a flat program."""

import json
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.rig import OPERATORS, ROOT, RUNS, Figure, Run, project, run
from rackwright import tuning

_LIFT_QUOTA = "import openstack; openstack.connect('admin').set_network_quotas('lab', port=-1)"


def _config(workers: int) -> dict[str, Any]:
    return {
        "name": "wide",
        "openstack": {"image": "debian-12"},
        "bastion": {"size": "m1.small", "allow_from": OPERATORS},
        "control_plane": {"size": "m1.small", "count": 3},
        "pools": {"general": {"size": "m1.small", "count": workers}},
    }


def _declared(preview: Run) -> dict[str, Any]:
    states = (step["newState"] for step in json.loads(preview.output)["steps"])
    return {
        each["urn"]: each
        for each in states
        if each["type"] != "pulumi:pulumi:Stack" and "::default" not in each["urn"]
    }


def _pair(folder: Path, workers: int) -> tuple[Run, Run, int]:
    with project(folder, f"ours-{workers}") as stack:
        stack.configure(_config(workers))
        ours = stack.preview()
    with project(folder, f"flat-{workers}", ROOT / "benchmarks/flat.py") as stack:
        steps = list(_declared(ours).values())
        (stack.folder / "steps.json").write_text(json.dumps(steps))
        # It gets our settings of the process, without the cost of importing the library.
        shutil.copy(tuning.__file__, stack.folder)
        flat = stack.preview()
    if len(_declared(flat)) != len(steps):
        raise SystemExit("The flat program declares other resources.")
    return ours, flat, len(steps)


def _median(runs: Iterable[Run]) -> Run:
    seconds, gib = zip(*((each.seconds, each.gib) for each in runs), strict=True)
    return Run(median(seconds), median(gib), "")


def measure(folder: Path) -> Iterator[Figure]:
    run(sys.executable, "-c", _LIFT_QUOTA)
    pairs = {}
    for workers in 50, 500:
        all_ours, all_flat, counts = zip(*(_pair(folder, workers) for _ in range(RUNS)), strict=True)
        ours, flat = _median(all_ours), _median(all_flat)
        pairs[workers] = ours, counts[0]
        yield Figure(f"preview of {workers} workers, s", ours.seconds)
        yield Figure("  of the flat program, s", flat.seconds)
        yield Figure("  ratio", ours.seconds / flat.seconds, at_most=1.2)
        yield Figure("  memory, GiB", ours.gib, below=1 if workers == 500 else None)
        yield Figure("  memory of the flat program, GiB", flat.gib)
    (few, fewer), (many, more) = pairs.values()
    yield Figure("time at 500 over that at 50", many.seconds / few.seconds, at_most=10)
    yield Figure("memory at 500 over that at 50", many.gib / few.gib, at_most=10)
    yield Figure("resources for each worker", (more - fewer) / 450, at_most=8)
