"""`rackwright status` of 50 real hosts, which share this machine's cores with the command."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.real_hosts import fresh_hosts
from benchmarks.rig import OPERATORS, RUNS, Figure, project, run

_HOSTS = 50


def measure(folder: Path) -> Iterator[Figure]:
    with (
        fresh_hosts([f"node-{number}" for number in range(_HOSTS)], folder) as hosts,
        project(folder, "status", "benchmarks/bare_fleet.py") as stack,
    ):
        stack.configure({"hosts": hosts, "key": str(folder / "key"), "allow_from": OPERATORS})
        stack.set_up()
        times = [run("rackwright", "status", "--stack=status", cwd=stack.folder).seconds for _ in range(RUNS)]
    yield Figure(f"status of {_HOSTS} hosts, s", median(times))
