"""The report of `rackwright status`: a table of the nodes, and advice on repairs below it."""

from collections.abc import Sequence
from datetime import UTC, datetime

from rackwright.cli.status import declared
from rackwright.cli.status.live import look_at
from rackwright.cli.status.repairs import Repairs, loss
from rackwright.config import refuse
from rackwright_controller.facts import Unknown
from rackwright_controller.status.advice import Advice, Finding, advise

_HEADS = ("NODE", "GROUP", "ADDRESS", "DECLARED", "LIVE", "STATE", "CERTIFICATES")


def status(stack: str | None, lost: Sequence[str] = ()) -> None:
    """Print the state of every node, and exit with 1 if one needs repair.

    `lost` names the nodes that, according to the operator, will not come back.
    """
    stated = declared.read(stack)
    names = [each.node.name for each in stated.targets]
    for name in lost:
        if name not in names:
            refuse("--lost", f"got {name!r}, which is none of these: {', '.join(names)}")
        if names.count(name) > 1:
            refuse("--lost", f"several clouds of this stack have a node {name}. Make its edit yourself")
    advice = advise(look_at(stated.targets), stated.backups, lost, datetime.now(UTC))
    print(render(advice, stated, stack))
    raise SystemExit(0 if advice.is_healthy else 1)


def render(advice: Advice, stated: declared.Declared, stack: str | None) -> str:
    """Return the whole report."""
    repairs = Repairs(stated.config, stack)
    edits = [f"  {line}" for edit in advice.edits for line in repairs.lines(edit)]
    blocks = [
        _table([_HEADS, *(_row(each, stated) for each in advice.findings)]),
        advice.notes,
        _steps(advice),
        _how_to_give_up(advice),
        [loss(edit) for edit in advice.edits],
        ["To repair, make these edits and run pulumi up:", *edits] if edits else [],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _row(finding: Finding, stated: declared.Declared) -> Sequence[str]:
    node, seen = finding.node, finding.seen
    wanted = " ".join(filter(None, (node.role.removesuffix("s"), stated.versions.get(node.cluster))))
    version = "" if isinstance(seen.version, Unknown) else seen.version
    expiries = () if isinstance(seen.expiries, Unknown) else seen.expiries
    expiry = f"until {min(expiries).when:%F}" if expiries else ""
    return node.name, node.group, node.address, wanted, version, finding.diagnosis.state, expiry


def _steps(advice: Advice) -> list[str]:
    """Return the lines that say what to try for each node. Nodes with the same advice are listed together."""
    by_name: dict[str, list[str]] = {}
    for name, step in advice.steps:
        by_name.setdefault(name, []).append(step)
    shared: dict[tuple[str, ...], list[str]] = {}
    for name, steps in by_name.items():
        shared.setdefault(tuple(steps), []).append(name)
    lines = []
    for same_steps, names in shared.items():
        lines += [f"{', '.join(names)}:", *(f"  {step}" for step in same_steps)]
    return lines


def _how_to_give_up(advice: Advice) -> list[str]:
    if not advice.can_be_given_up:
        return []
    return [
        "If none of that can bring a node back, run status again with --lost NODE for each such node. "
        "It then says what would be lost, and how to repair the rest."
    ]
