"""From booted hosts to a Ready cluster: with kubeadm, and with Kubespray's own playbooks."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.ready import Shape, by_rackwright
from benchmarks.real_hosts import fresh_hosts
from benchmarks.rig import Figure
from rackwright_lab import lifecycle
from rackwright_lab.requirements import Requirements, kubespray_checkout

_IMAGE = "debian-13"
"""The lab serves Kubespray's downloads for this image."""


def _seconds(shape: Shape, folder: Path) -> float:
    with fresh_hosts(shape.hosts, folder, _IMAGE) as hosts:
        return by_rackwright(replace(shape, replaces_pool=False), hosts, folder)["ready"]


def measure(shape: Shape, folder: Path) -> Iterator[Figure]:
    """Time each once. Rackwright runs the playbooks, so their time includes its steps around them."""
    lifecycle.start(Requirements(images=(_IMAGE,), kubespray=kubespray_checkout()))
    ours = _seconds(shape, folder)
    yield Figure(f"{shape}, on {_IMAGE}, s", ours)
    theirs = _seconds(replace(shape, kind="kubespray"), folder)
    yield Figure("  with Kubespray, s", theirs)
    yield Figure("  times as fast", theirs / ours, at_least=4)
