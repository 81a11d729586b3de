"""Finds the changes to security groups and listeners that open a port to everyone, or take access away."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from rackwright.cli.review.preview import Change, Preview
from rackwright.model.access import is_everyone, shut_out
from rackwright.remote.meaning import Risk

_RULE = re.compile(r"(?P<port>[^:]+:.+?-from-)(?P<peer>.+)", re.DOTALL)
"""Splits the name of an ingress rule. All rules for the same traffic of a security group share `port`."""


@dataclass(frozen=True)
class RiskyRule:
    """Why a rule's change is risky."""

    note: str
    """What to add to the rule's sentence."""
    settings: tuple[str, ...]


def _peer(change: Change, name: str) -> str:
    cidr = change.inputs.get("remoteIpPrefix")
    return cidr if isinstance(cidr, str) and cidr[:1].isdigit() else name


def risky_rules(preview: Preview) -> dict[str, RiskyRule]:
    """Return the risky changes of security group rules, by their URN."""
    by_port: dict[str, list[tuple[Change, str]]] = defaultdict(list)
    for change in preview.changes.values():
        if change.kind == "SecGroupRule" and (found := _RULE.fullmatch(change.name)):
            by_port[found["port"]].append((change, _peer(change, found["peer"])))
    risky = {}
    for rules in by_port.values():
        staying = [peer for change, peer in rules if change.op != "delete"]
        for change, peer in rules:
            group = preview.changes.get(change.state.get("parent", ""))
            if change.op in ("create", "replace") and is_everyone([peer]):
                risky[change.urn] = RiskyRule(", which is everyone", _settings(preview, [change]))
            elif change.op == "delete" and not (group and group.op == "delete") and shut_out([peer], staying):
                # A dropped rule cannot say which setting asked for it, but its siblings can.
                risky[change.urn] = RiskyRule(
                    "", _settings(preview, [each for each, _ in rules]) or ("rules",)
                )
    return risky


def _settings(preview: Preview, rules: list[Change]) -> tuple[str, ...]:
    risks = [risk for each in rules for risk in preview.risks.get((each.type, each.name), ())]
    return tuple(sorted({setting for risk in risks for setting in risk.settings}))


def listener_risks(change: Change) -> Iterator[Risk]:
    """Yield the risks of a change to the CIDRs that a load balancer's listener admits."""
    if change.kind != "Listener" or change.op not in ("create", "update"):
        return
    before, after = (
        (state.get("inputs") or {}).get("allowedCidrs") or [] for state in (change.old, change.new)
    )
    if not (isinstance(before, list) and isinstance(after, list)):
        if before != after and change.op == "update":
            yield Risk("changes who may reach the load balancer's port {}", _port(change), ["allow_from"])
    elif is_everyone(after) and not is_everyone(before):
        yield Risk("opens the load balancer's port {} to everyone", _port(change), ["allow_from"])
    elif lost := shut_out(before, after):
        yield Risk(
            f"no longer allows the load balancer's port {{}} from {', '.join(lost)}",
            _port(change),
            ["allow_from"],
        )


def _port(listener: Change) -> str:
    return str(listener.inputs.get("protocolPort")).removesuffix(".0")
