"""Times `make up` of the dev stack in a fresh clone, and exits non-zero if it misses a target."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
TARGETS = {"cold, s": 900, "warm, s": 180, "memory, GiB": 6}


def _run(clone: Path, *command: str) -> str:
    done = subprocess.run(command, cwd=clone, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        sys.exit(done.stdout)
    return done.stdout


def _up_and_down(clone: Path) -> tuple[float, float, list[str]]:
    started = time.monotonic()
    try:
        log = _run(clone, "make", "up")
        seconds = time.monotonic() - started
        (memory,) = re.findall(r"memory: ([\d.]+)", _run(clone, ".venv/bin/rackwright-lab", "status"))
    finally:
        _run(clone, "make", "down")
    return seconds, float(memory), re.findall(r"^lab: ((?:pulumi|\w+ plugin): .*)", log, re.MULTILINE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cold", action="store_true", help="also time a first run, with empty caches")
    cold = parser.parse_args().cold
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder) / "clone"
        _run(ROOT, "git", "clone", ".", str(clone))
        os.environ["RACKWRIGHT_LAB_INSTANCE"] = "-benchmark"
        if cold:
            os.environ |= {"RACKWRIGHT_LAB_HOME": f"{folder}/lab", "PIP_NO_CACHE_DIR": "1"}
        first, _, _ = _up_and_down(clone)
        warm, memory, programs = _up_and_down(clone)
    figures = ({"cold, s": first} if cold else {}) | {"warm, s": warm, "memory, GiB": memory}
    print(f"{os.cpu_count()} cores", *programs, sep="\n")
    for name, figure in figures.items():
        print(f"{name:12} {figure:7.1f}   target {TARGETS[name]}")
    sys.exit(any(figure > TARGETS[name] for name, figure in figures.items()))


if __name__ == "__main__":
    main()
