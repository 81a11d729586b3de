"""`rackwright repair`: puts back what has drifted, through the stack's own steps."""

import subprocess
import sys
from collections.abc import Sequence

from rackwright.cli.review.preview import Preview
from rackwright.cli.status import declared
from rackwright.cli.status.declared import Declared
from rackwright.cli.status.drift.compare import compare
from rackwright.cli.status.drift.model import Difference, Remedy, Result
from rackwright.cli.status.live import look_at
from rackwright.cli.status.logins import logins
from rackwright.cli.status.report import DRIFT, render_drift
from rackwright.config import refuse
from rackwright_controller.errors import Failure
from rackwright_controller.log import Log


def _look(stack: str | None) -> tuple[Declared, list[Result]]:
    state = declared.read(stack)
    return state, compare(state, look_at(state.targets))


def _remedies(results: Sequence[Result]) -> list[Remedy]:
    return [each.remedy for each in results if isinstance(each, Difference) and each.remedy]


def refuse_other_changes(preview: Preview, steps: Sequence[str]) -> None:
    """Refuse unless the preview has succeeded, and does nothing but run these steps again."""
    if preview.failure is not None:
        refuse("repair", f"the preview has failed, so nothing has been changed: {preview.failure}")
    if others := [
        each.name for urn, each in preview.changes.items() if each.op != "same" and urn not in steps
    ]:
        refuse("repair", f"Pulumi would also change {', '.join(others[:5])}. Review and run pulumi up first")


def _confirm() -> None:
    if not sys.stdin.isatty():
        refuse("repair", "there is no terminal to ask on. Pass --yes")
    if input("Do that? Type yes: ").strip().lower() != "yes":
        raise SystemExit("Nothing has been changed.")


def _act(state: Declared, remedies: Sequence[Remedy]) -> None:
    log = Log()
    with logins(state.targets, log) as hosts:
        for remedy in {each.text: each for each in remedies}.values():
            try:
                if remedy.act:
                    remedy.act(hosts)
            except Failure as failure:
                # The rest may still work, and the last comparison names what has not.
                print(f"Cannot {remedy.text}: {failure.cause}. {failure.advice}.", file=sys.stderr)


def _pulumi(stack: str | None, command: str, options: Sequence[str]) -> None:
    chosen = [f"--stack={stack}"] if stack else []
    if subprocess.run(["pulumi", command, "--yes", "--skip-preview", *chosen, *options]).returncode:
        raise SystemExit(2)


def repair(stack: str | None, yes: bool) -> None:
    """Show what has drifted, ask, and put it back. Exit with 3 if any drift is left."""
    state, results = _look(stack)
    print(render_drift(results) or "Nothing has drifted.")
    if remedies := _remedies(results):
        print("\n  ".join(["\nThis will:", *dict.fromkeys(each.text for each in remedies)]), flush=True)
        steps = sorted({urn for each in remedies for urn in each.rerun})
        targets = [f"--target={urn}" for urn in sorted({urn for each in remedies for urn in each.refresh})]
        if steps or targets:
            refuse_other_changes(Preview.run(stack, options=[f"--replace={urn}" for urn in steps]), steps)
        if not yes:
            _confirm()
        _act(state, remedies)
        if targets:
            _pulumi(stack, "refresh", targets)
        if steps or targets:
            _pulumi(stack, "up", [*targets, *(f"--target-replace={urn}" for urn in steps)])
        _, results = _look(stack)
        print(render_drift(results) or "Everything has been put back.")
    raise SystemExit(DRIFT if any(isinstance(each, Difference) for each in results) else 0)
