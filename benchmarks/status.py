"""`rackwright status` of 50 real hosts, which share this machine's cores with the command."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.ready import fresh_hosts
from benchmarks.rig import NO_CHECKPOINTS, OPERATORS, ROOT, RUNS, Figure, project, run

_HOSTS = 50


def measure(folder: Path) -> Iterator[Figure]:
    keys = folder / "status-keys"
    keys.mkdir()
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keys / "key")
    with (
        fresh_hosts([f"node-{number}" for number in range(_HOSTS)], keys) as hosts,
        project(folder, "status", ROOT / "benchmarks/bare_fleet.py") as stack,
    ):
        stack.configure({"hosts": hosts, "key": str(keys / "key"), "allow_from": OPERATORS})
        stack.up(NO_CHECKPOINTS)
        times = [run("rackwright", "status", "--stack=status", cwd=stack.folder).seconds for _ in range(RUNS)]
    yield Figure(f"status of {_HOSTS} hosts, s", median(times))
