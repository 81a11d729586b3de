"""The report of `rackwright status`: a table of the nodes, and advice on repairs below it."""

from collections.abc import Sequence
from datetime import UTC, datetime

from rackwright.cli.status import as_json, backups, declared
from rackwright.cli.status.drift.compare import compare
from rackwright.cli.status.drift.model import Difference, Result, Unchecked
from rackwright.cli.status.live import look_at
from rackwright.cli.status.repairs import Repairs, loss
from rackwright.config import refuse
from rackwright_controller.facts import Unknown
from rackwright_controller.status.advice import Advice, Finding, advise

DRIFT = 3
"""The exit code for a stack whose nodes are well, but in which something has drifted."""
_HEADS = ("NODE", "GROUP", "ADDRESS", "DECLARED", "LIVE", "STATE", "CERTIFICATES")


def status(stack: str | None, lost: Sequence[str] = (), json: bool = False) -> None:
    """Print the state of every node, and what has drifted. Exit with 1 for a sick node, else 3 for drift.

    `lost` names the nodes that, according to the operator, will not come back.
    """
    stated = declared.read(stack)
    names = [each.node.name for each in stated.targets]
    for name in lost:
        if name not in names:
            refuse("--lost", f"got {name!r}, which is none of these: {', '.join(names)}")
        if names.count(name) > 1:
            refuse("--lost", f"several clouds of this stack have a node {name}. Make its edit yourself")
    seen, now = look_at(stated.targets), datetime.now(UTC)
    advice, results, latest = (
        advise(seen, stated.backups, lost, now),
        compare(stated, seen),
        backups.latest(seen),
    )
    if json:
        print(as_json.render(advice, results, latest))
    else:
        advice.notes += backups.notes(latest, now)
        print("\n\n".join(filter(None, (render(advice, stated, stack), render_drift(results)))))
    has_drifted = any(isinstance(each, Difference) for each in results)
    raise SystemExit(1 if not advice.is_healthy else DRIFT if has_drifted else 0)


def render_drift(results: Sequence[Result]) -> str:
    """Return the differences, by whether `rackwright repair` undoes them, and what could not be compared."""
    differences = [each for each in results if isinstance(each, Difference)]
    lists = {
        "Drift that rackwright repair puts back:": [
            f"{e.subject}: {e.text}" for e in differences if e.remedy
        ],
        "Drift that is for you to decide on:": [
            f"{e.subject}: {e.text}" for e in differences if not e.remedy
        ],
        "Not compared:": [f"{e.subject} ({e.kind}): {e.reason}" for e in results if isinstance(e, Unchecked)],
    }
    return "\n\n".join("\n  ".join([head, *lines]) for head, lines in lists.items() if lines)


def render(advice: Advice, stated: declared.Declared, stack: str | None) -> str:
    """Return the whole report."""
    repairs = Repairs(stated.config, stack)
    edits = [f"  {line}" for edit in advice.edits for line in repairs.lines(edit)]
    blocks = [
        _table([_HEADS, *(_row(each, stated) for each in advice.findings)]) if advice.findings else [],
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
