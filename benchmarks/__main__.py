"""Measures in a lab of its own, and exits non-zero if a figure misses its target."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

os.environ.setdefault("RACKWRIGHT_LAB_INSTANCE", "-benchmark")

from benchmarks import growth, previews, ready, rig, status

PARTS = {
    "preview": previews.measure,
    "ready": ready.measure,
    "growth": growth.measure,
    "status": status.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks", description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append")
    parts, missed = parser.parse_args().only or PARTS, False
    with rig.running_lab(), tempfile.TemporaryDirectory() as folder:
        print(f"{os.cpu_count()} cores", *rig.programs(), sep="\n")
        for part in parts:
            for figure in PARTS[part](Path(folder)):
                print(figure, flush=True)
                missed |= figure.is_missed
    sys.exit(missed)


if __name__ == "__main__":
    main()
