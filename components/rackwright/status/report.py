"""The table of nodes, and the repairs below it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

from rackwright.status import declared
from rackwright.status.live import Live, probe
from rackwright.status.repairs import Node, Repairs, examine
from rackwright.traffic import CONTROL

_LOGINS = 32
_SOON = timedelta(days=14)
_HEADS = ("NODE", "GROUP", "ADDRESS", "DECLARED", "LIVE", "STATE", "CERTIFICATES")


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _views(pairs: Sequence[tuple[Node, Live]]) -> dict[str, dict[str, str]]:
    return {
        node["cluster"]: {each[0]: each[-1] for each in live.facts.get("node", ())}
        for node, live in pairs
        if "quorum" in live.facts
    }


def _expiry(node: Node, live: Live, notes: list[str]) -> tuple[str, bool]:
    """The first date, and whether it is still to come."""
    found = [
        (datetime.fromtimestamp(int(each[0]), UTC), each[1])
        for each in live.facts.get("expires", ())
        if len(each) == 2
    ]
    if not found:
        return "", True
    when, file = min(found)
    if when < datetime.now(UTC) + _SOON:
        advice = (
            "Give the distribution's renew_certificates a new word."
            if file.startswith("/etc/kubernetes")
            else ""
        )
        notes.append(f"{node['name']}: {file} is valid until {when:%F}. {advice}".strip())
    return f"until {when:%F}", when > datetime.now(UTC)


def status(stack: str | None) -> None:
    stated = declared.read(stack)
    with ThreadPoolExecutor(_LOGINS) as pool:
        pairs = list(zip(stated.nodes, pool.map(probe, stated.nodes), strict=True))
    views, by_name = _views(pairs), {(node["cloud"], node["name"]): live for node, live in pairs}
    repairs, rows, healthy = Repairs(stated.sections, stack), [_HEADS], True
    notes: list[str] = []
    edits: list[str] = []
    lost: dict[str, list[tuple[Node, Live]]] = {}
    for node, live in pairs:
        cluster = node.get("cluster", "")
        finding = examine(node, live, by_name.get((node["cloud"], node["via"])), views.get(cluster))
        expiry, is_valid = _expiry(node, live, notes)
        notes += [
            f"{node['name']}: {unit[0]} has failed. See its journal." for unit in live.facts.get("failed", ())
        ]
        healthy &= finding.is_healthy and is_valid
        wanted = " ".join(filter(None, (node["role"].removesuffix("s"), stated.versions.get(cluster))))
        rows.append(
            (node["name"], node["group"], node["address"], wanted, live.one("version"), finding.state, expiry)
        )
        if node["role"] == CONTROL and node["probe"] and cluster not in views:
            lost.setdefault(cluster, []).extend([(node, live)] * finding.is_lost)
        elif finding.is_lost:
            edits += repairs.of_node(node, live)
    for cluster, gone in lost.items():
        control = [pair for pair in pairs if pair[0].get("cluster") == cluster and pair[0]["role"] == CONTROL]
        edits += repairs.of_lost_quorum(control) if 2 * len(gone) > len(control) else []
    print(_table(rows))
    for block in (
        notes,
        edits and ["To repair, make these edits and run pulumi up:", *(f"  {each}" for each in edits)],
    ):
        if block:
            print("", *block, sep="\n")
    raise SystemExit(0 if healthy else 1)
