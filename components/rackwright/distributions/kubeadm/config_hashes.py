"""Hashes of the settings that are applied to running nodes, from which a node tells what it still lacks.

The settings are divided into parts, such as `kubelet` and `proxy`. Each node records the hash that it has
reached for each part; see scripts/applied.sh.
"""

import itertools
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from pulumi import Input, Output

from rackwright.distributions.base import Cluster
from rackwright.distributions.kubeadm.settings import KubeadmSettings
from rackwright.model.outputs import gather
from rackwright.model.traffic import CONTROL
from rackwright.nodes.group import Group
from rackwright.remote.meaning import Risk
from rackwright.state.history import digest
from rackwright.state.migrations import config_hashes_of_0_1
from rackwright.state.previous import LOCAL_COMMAND, previous_state

_SETTINGS_BY_PART = {
    "cluster": ("api_names", "cluster_configuration"),
    "proxy": ("kube_proxy_configuration",),
    "kubelet": ("kubelet_configuration", "kubelet_args"),
}
"""The settings that make up each part."""
_SECURITY_BY_PART = {
    "cluster": (
        *("secrets_encryption", "audit_log", "oidc", "hardening"),
        *("kubelet_serving_certificates", "control_plane_files"),
    ),
    "kubelet": ("hardening", "kubelet_serving_certificates"),
}
"""The settings that follow those in a part's hash, but only while one of them is on."""
_TOKENS = {"certificates": "renew_certificates", "updates": "updates", "version": "version"}
"""The parts that follow one setting, each with that setting."""
_LENGTH = 8
"""How many characters of a part's hash belong to each of its settings."""
_OFF = "0" * _LENGTH
"""The characters of a setting that is off."""
_WORKER_PARTS = ("version", "kubelet", "updates")
"""The parts that apply to workers. All parts apply to control nodes."""


def _pairs(hashes: Mapping[str, Input[str]], control: bool) -> Output[str]:
    """Return the hashes that apply to a control node or a worker, as space-separated `PART=HASH` pairs."""
    applicable = {name: value for name, value in hashes.items() if control or name in _WORKER_PARTS}
    return Output.unsecret(gather(applicable)).apply(
        lambda known: " ".join(map("=".join, sorted(known.items())))
    )


def _changed_settings(before: str, after: str) -> dict[str, list[str]]:
    """Compare two lists of `PART=HASH` pairs, and return the names of the changed settings by their part."""
    old, new = (dict(pair.split("=", 1) for pair in pairs.split()) for pairs in (before, after))
    changed = {part: [_TOKENS[part]] for part in _TOKENS if part in new and new[part] != old.get(part)}
    for part in _SETTINGS_BY_PART.keys() & new.keys():
        was, now = (textwrap.wrap(hashes.get(part, ""), _LENGTH) for hashes in (old, new))
        names = (
            *_SETTINGS_BY_PART[part],
            *(["dns_name"] if part == "cluster" else []),
            *_SECURITY_BY_PART.get(part, ()),
        )
        pairs = itertools.zip_longest(was, now, fillvalue=_OFF) if was else ()
        if differing := [name for name, (one, other) in zip(names, pairs, strict=False) if one != other]:
            changed[part] = differing
    return changed


def risks(step: str, group: Group, wanted: str) -> Iterator[Risk]:
    """Yield what `step` restarts to bring a group to the pairs `wanted`, and which settings cause that."""
    before = previous_state().outputs(LOCAL_COMMAND, step).get("triggers") or [wanted]
    api = "restarts the API server on each node of {} in turn"
    if len(group.machines) == 1:
        api = "restarts the only API server, on {}, so the API is down for a while"
    sentences = {
        api: ("version", "cluster", "certificates", "updates") if group.role == CONTROL else (),
        "drains each node of {} in turn, and restarts its kubelet": ("version", "kubelet"),
        "drains each node of {} in turn, and reboots it": ("updates",),
        "restarts kube-proxy on every node": ("proxy",),
    }
    changed = _changed_settings(before[0], wanted)
    for sentence, parts in sentences.items():
        if settings := [name for part in parts for name in changed.get(part, ())]:
            yield Risk(sentence, group.name, settings)


class ConfigHashes:
    """The hashes of one cluster's settings. The part `version` holds the version itself."""

    def __init__(
        self, settings: KubeadmSettings, cluster: Cluster, version: Input[str], security: Mapping[str, Any]
    ) -> None:
        """`security` is the result of `Security.tracked`."""
        path = f"{cluster.path}.distribution"
        parts: dict[str, dict[str, Any]] = {
            part: {f"{path}.{name}": settings.chosen(name) for name in names}
            for part, names in _SETTINGS_BY_PART.items()
        }
        parts["cluster"][f"{cluster.path}.dns_name (in the API's certificate)"] = cluster.names
        wanted: dict[str, Input[str]] = {
            part: Output.concat(*(digest(value, _LENGTH) for value in values.values()))
            for part, values in parts.items()
        }
        for part, names in _SECURITY_BY_PART.items():
            if any(security[name] for name in names):
                added = (digest(security[name], _LENGTH) if security[name] else _OFF for name in names)
                wanted[part] = Output.concat(wanted[part], *added)
        # An unset value is left out, so that removing one of these settings does nothing.
        tokens = {"updates": settings.updates, "certificates": settings.renew_certificates}
        wanted |= {name: digest(token, _LENGTH) for name, token in tokens.items() if token} | {
            "version": version
        }
        baseline = config_hashes_of_0_1(cluster.name, parts, f"{path}.version")
        self.wanted = {control: _pairs(wanted, control) for control in (True, False)}
        """The pairs that a node should reach, keyed by whether it is a control node."""
        self.baseline = {control: _pairs(baseline, control) for control in (True, False)}
        """The pairs to assume for a node that has no record of its own, keyed in the same way."""
