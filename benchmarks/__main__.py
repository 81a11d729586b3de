"""Measures in a lab of its own, and exits non-zero if a figure misses its target."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

os.environ.setdefault("RACKWRIGHT_LAB_INSTANCE", "-benchmark")

from benchmarks import against_kubespray, growth, openstack_cluster, ready, rig, status
from rackwright_lab import toolchain

PARTS: dict[str, Callable[[Path], Iterator[rig.Figure]]] = {
    "up": growth.measure_up,
    "large": growth.measure_large,
    "largest": growth.measure_largest,
    "preview": openstack_cluster.measure_preview,
    "state": openstack_cluster.measure_state,
    **{name: partial(ready.measure, shape) for name, shape in ready.SHAPES.items()},
    "status": status.measure,
    "kubespray": partial(against_kubespray.measure, ready.SHAPES["kubeadm"]),
    "kubespray-ha": partial(against_kubespray.measure, ready.SHAPES["kubeadm-ha"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks", description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append")
    parts, missed = parser.parse_args().only or PARTS, False
    if not toolchain.official_plugin("command"):
        sys.exit("The benchmarks measure the official pulumi-resource-command. Put it on PATH.")
    with rig.running_lab(), tempfile.TemporaryDirectory() as folder:
        print(f"{os.cpu_count()} cores", *rig.programs(), sep="\n")
        for part in parts:
            for figure in PARTS[part](Path(folder)):
                print(figure, flush=True)
                missed |= figure.is_missed
    sys.exit(missed)


if __name__ == "__main__":
    main()
