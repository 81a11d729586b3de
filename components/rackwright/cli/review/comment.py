"""A preview as a comment on a pull request."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence

from rackwright.cli.review.preview import Preview
from rackwright.cli.review.words import Effect, effects

GITHUB_LIMIT = 65536
FAILED, DESTRUCTIVE = 1, 3
_LONGEST_TEXT = 300
_MOST_WARNINGS = 10
_MOST_NAMES = {True: 50, False: 10}
"""In one line, by whether it is destructive."""
_CUT = "\n\n… Cut short. `pulumi preview` shows all."


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    """In a code span nothing is markup, a link or a mention."""
    line = " ".join(text.split())
    line = line[:_LONGEST_TEXT] + "…" * (len(line) > _LONGEST_TEXT)
    fence, gap = _fence(line, 1), " " * ("`" in line or not line)
    return f"{fence}{gap}{line}{gap}{fence}"


def _natural(text: str) -> list[str]:
    return [part.zfill(9) if part.isdecimal() else part for part in re.split(r"(\d+)", text)]


def _names(subjects: Iterable[str], most: int) -> str:
    names = sorted(set(subjects), key=_natural)
    return ", ".join(map(_code, names[:most])) + (f" and {len(names) - most} more" if names[most:] else "")


def _section(title: str, found: Sequence[Effect]) -> list[str]:
    groups: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for each in found:
        owner = each.component
        kind = owner and (owner.kind if owner.kind.isalnum() else _code(owner.kind))
        groups[f"{kind} {_code(owner.name)}" if owner else "Outside components"][each.sentence].append(
            each.subject
        )
    lines = ["", f"**{title}**", ""] if found else []
    for owner_name, sentences in groups.items():
        lines.append(f"- {owner_name}")
        most = _MOST_NAMES[found[0].is_destructive]
        lines += [
            f"  - {sentence.format(_names(subjects, most))}" for sentence, subjects in sentences.items()
        ]
    return lines


def _size(text: str) -> int:
    """Bytes are never fewer than the characters that GitHub counts."""
    return len(text.encode())


def _within(lines: Sequence[str], limit: int) -> str:
    if _size(whole := "\n".join(lines)) < limit:
        return whole
    return whole.encode()[: limit - _size(_CUT) - 1].rpartition(b"\n")[0].decode() + _CUT


def _failure(head: str, cause: str, limit: int) -> str:
    """The end of an error holds its cause."""
    cause = re.sub("`{9,}", "`" * 9, cause)
    head, fence = f"{head}❌ the preview failed\n\n", _fence(cause, 3)
    room = limit - _size(f"{head}{fence}text\n\n{fence}\n")
    return f"{head}{fence}text\n{cause.encode()[-room:].decode(errors='ignore')}\n{fence}"


def render(preview: Preview, stack: str | None, limit: int = GITHUB_LIMIT) -> tuple[str, int]:
    """The Markdown, which fits the limit with a newline after it, and the exit code."""
    head = f"### {_code(stack)}: " if stack else "### "
    if preview.failure:
        return _failure(head, preview.failure, limit), FAILED
    found = list(effects(preview))
    destructive = [each for each in found if each.is_destructive]
    if destructive:
        verdict = "⚠️ destructive changes"
    elif found:
        verdict = "changes, none destructive"
    elif any(change.op != "same" for change in preview.changes.values()):
        verdict = "only Pulumi's records change"
    else:
        verdict = "no changes"
    lines = [head + verdict, *_section("Destructive", destructive)]
    lines += _section(
        "Other changes" if destructive else "Changes", [e for e in found if not e.is_destructive]
    )
    if warnings := sorted(preview.warnings, key=_natural):
        lines += ["", "**Warnings**", "", *(f"- {_code(each)}" for each in warnings[:_MOST_WARNINGS])]
        lines += [f"- and {len(warnings) - _MOST_WARNINGS} more"] * (len(warnings) > _MOST_WARNINGS)
    return _within(lines, limit), DESTRUCTIVE if destructive else 0


def review(stack: str | None, max_bytes: int) -> None:
    text, code = render(Preview.run(stack), stack, max_bytes)
    sys.stdout.buffer.write(f"{text}\n".encode())
    raise SystemExit(code)
