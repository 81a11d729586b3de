"""The report of `rackwright status --json`. Later releases may add keys to it, and remove none."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from rackwright.cli.status.drift.model import Difference, Result, Unchecked
from rackwright_controller.facts import Unknown
from rackwright_controller.status.advice import Advice, Finding


def _node(finding: Finding) -> dict[str, Any]:
    node, seen = finding.node, finding.seen
    expiries = () if isinstance(seen.expiries, Unknown) else seen.expiries
    return {
        "name": node.name,
        "group": node.group,
        "address": node.address,
        "version": None if isinstance(seen.version, Unknown) else seen.version,
        "state": finding.diagnosis.state,
        "healthy": finding.diagnosis.is_healthy,
        "advice": list(finding.diagnosis.steps),
        "certificates_valid_until": min(expiries).when if expiries else None,
    }


def _difference(each: Difference) -> dict[str, Any]:
    repair = each.remedy.text if each.remedy else None
    return {"kind": each.kind, "subject": each.subject, "text": each.text, "repair": repair}


def render(
    advice: Advice, results: Sequence[Result], backups: Mapping[str, datetime | Unknown | None]
) -> str:
    """Return the whole report."""
    unread = [
        Unchecked("backup", name, each.reason) for name, each in backups.items() if isinstance(each, Unknown)
    ]
    report = {
        "healthy": advice.is_healthy,
        "nodes": list(map(_node, advice.findings)),
        "drift": [_difference(each) for each in results if isinstance(each, Difference)],
        "unchecked": [asdict(each) for each in (*results, *unread) if isinstance(each, Unchecked)],
        "last_backups": {name: each for name, each in backups.items() if not isinstance(each, Unknown)},
        "notes": advice.notes,
    }
    return json.dumps(report, indent=2, default=datetime.isoformat)
