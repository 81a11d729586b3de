"""Probes all nodes of a stack over SSH, in parallel."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from rackwright.cli.status.declared import CUSTOM, Target
from rackwright.cli.status.drift.compare import commands_for
from rackwright.remote.script import source
from rackwright_controller.facts import Unknown
from rackwright_controller.status.custom import CustomProbe
from rackwright_controller.status.host import HostProbe
from rackwright_controller.status.model import Node, Observation, Power
from rackwright_controller.status.probe import PROBES, observe

_PARALLEL_LOGINS = 32
"""How many nodes are probed at once."""


def look_at(targets: Sequence[Target]) -> dict[Node, Observation]:
    """Probe every node. For a node whose login fails, also ask its cloud whether the machine is running."""
    with ThreadPoolExecutor(_PARALLEL_LOGINS) as pool:
        return dict(zip((each.node for each in targets), pool.map(_look_at_one, targets), strict=True))


def probe_for(target: Target) -> HostProbe:
    """Return the probe of a node's distribution, or a probe of the host alone if there is none."""
    if target.node.probe == CUSTOM:
        return CustomProbe("".join(map(source, ["cli/status/scripts/probe.sh", *target.probe_scripts])))
    if target.node.probe in PROBES:
        return PROBES[target.node.probe](target.node)
    return HostProbe()


def _look_at_one(target: Target) -> Observation:
    seen = observe(target.node.name, target.access, probe_for(target), commands_for(target.node))
    return seen if seen.login == "works" else replace(seen, power=_power(target))


def _power(target: Target) -> Power | Unknown:
    if target.server is None:
        return Unknown("its cloud cannot be asked")
    try:
        from rackwright.cli.status.power import ask_openstack
    except ImportError:
        return Unknown("the extra rackwright[openstack] is not installed")
    return ask_openstack(target.node.machine_id, target.server)
