"""`rackwright review`: renders a preview as a Markdown comment for a pull request."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence

from rackwright.cli.review.effects import Effect, effects
from rackwright.cli.review.preview import Preview

GITHUB_LIMIT = 65536
# The command's exit codes.
FAILED, DESTRUCTIVE = 1, 3
_LONGEST_TEXT = 300
_MOST_WARNINGS = 10
_MOST_NAMES = {True: 50, False: 10}
"""The most names that one line lists: for a destructive or risky change (True), and for any other (False)."""
_CUT_NOTICE = "\n\n… Cut short. `pulumi preview` shows all."


def _fence(text: str, least: int) -> str:
    """Return a run of at least `least` backticks that is longer than any such run in the text."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    """Return text as a Markdown code span on one line, cut short if it is long.

    Inside a code span, GitHub treats nothing as markup, a link or a mention.
    """
    line = " ".join(text.split())
    if len(line) > _LONGEST_TEXT:
        line = line[:_LONGEST_TEXT] + "…"
    fence = _fence(line, 1)
    gap = " " if "`" in line or not line else ""
    return f"{fence}{gap}{line}{gap}{fence}"


def _natural_sort_key(text: str) -> list[str]:
    """Return a sort key that orders numbers by their value, so that `node-2` comes before `node-10`."""
    return [part.zfill(9) if part.isdecimal() else part for part in re.split(r"(\d+)", text)]


def _names(subjects: Iterable[str], most: int) -> str:
    """Return a sorted list of at most `most` names as text, followed by the number of those left out."""
    names = sorted(set(subjects), key=_natural_sort_key)
    listed = ", ".join(map(_code, names[:most]))
    return f"{listed} and {len(names) - most} more" if len(names) > most else listed


def _section(title: str, found: Sequence[Effect]) -> list[str]:
    """Return the lines of one section: a list of components, each with its changes. It is empty for none."""
    groups: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for each in found:
        heading = "Outside components"
        if owner := each.component:
            kind = owner.kind if owner.kind.isalnum() else _code(owner.kind)
            heading = f"{kind} {_code(owner.name)}"
        groups[heading][each.sentence].append(each.subject)
    lines = ["", f"**{title}**", ""] if found else []
    for owner_name, sentences in groups.items():
        lines.append(f"- {owner_name}")
        most = _MOST_NAMES[found[0].is_destructive or found[0].is_risky]
        lines += [
            "  - " + sentence.replace("{}", _names(subjects, most))
            for sentence, subjects in sentences.items()
        ]
    return lines


def _size(text: str) -> int:
    """Return the size in bytes, which is never less than the number of characters that GitHub counts."""
    return len(text.encode())


def _cut_to_fit(lines: Sequence[str], limit: int) -> str:
    """Join the lines. If they would not fit the limit, cut them at the end of a line and say so."""
    if _size(whole := "\n".join(lines)) < limit:
        return whole
    return whole.encode()[: limit - _size(_CUT_NOTICE) - 1].rpartition(b"\n")[0].decode() + _CUT_NOTICE


def _failure(head: str, cause: str, limit: int) -> str:
    """Return the comment for a failed preview.

    An error that is too long is cut at its start, because its end holds the cause.
    """
    # Shorten long runs of backticks, so that the fence around them stays short.
    cause = re.sub("`{9,}", "`" * 9, cause)
    head, fence = f"{head}❌ the preview failed\n\n", _fence(cause, 3)
    room = limit - _size(f"{head}{fence}text\n\n{fence}\n")
    return f"{head}{fence}text\n{cause.encode()[-room:].decode(errors='ignore')}\n{fence}"


def render(preview: Preview, stack: str | None, limit: int = GITHUB_LIMIT) -> tuple[str, int]:
    """Return the comment in Markdown, and the exit code. With a final newline it fits in `limit` bytes."""
    head = f"### {_code(stack)}: " if stack else "### "
    if preview.failure:
        return _failure(head, preview.failure, limit), FAILED
    found = list(effects(preview))
    destructive = [each for each in found if each.is_destructive]
    risky = [each for each in found if each.is_risky]
    others = [each for each in found if not (each.is_destructive or each.is_risky)]
    if destructive:
        verdict = "⚠️ destructive changes"
    elif risky:
        verdict = "⚠️ risky changes, none destructive"
    elif found:
        verdict = "changes, none destructive"
    elif any(change.op != "same" for change in preview.changes.values()):
        verdict = "only Pulumi's records change"
    else:
        verdict = "no changes"
    lines = [head + verdict, *_section("Destructive", destructive), *_section("Risky", risky)]
    lines += _section("Other changes" if destructive or risky else "Changes", others)
    if warnings := sorted(preview.warnings, key=_natural_sort_key):
        lines += ["", "**Warnings**", "", *(f"- {_code(each)}" for each in warnings[:_MOST_WARNINGS])]
        if len(warnings) > _MOST_WARNINGS:
            lines.append(f"- and {len(warnings) - _MOST_WARNINGS} more")
    return _cut_to_fit(lines, limit), DESTRUCTIVE if destructive else 0


def review(stack: str | None, max_bytes: int) -> None:
    """Preview a stack, print the comment, and exit with 0, `FAILED` or `DESTRUCTIVE`."""
    text, code = render(Preview.run(stack, with_meanings=True), stack, max_bytes)
    sys.stdout.buffer.write(f"{text}\n".encode())
    raise SystemExit(code)
