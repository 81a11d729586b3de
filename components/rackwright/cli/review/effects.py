"""Turns a preview into sentences for an operator, and decides their order and which to leave out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rackwright.cli.review.access import RiskyRule, listener_risks, risky_rules
from rackwright.cli.review.preview import Change, Preview
from rackwright.cli.review.resources import resource_meaning, unknown_resource
from rackwright.cli.review.steps import step_meaning
from rackwright.remote.meaning import Meaning
from rackwright_controller.guards import FORCE_RECORD, RISKS


@dataclass(frozen=True)
class Effect:
    """One consequence of a preview, such as "drains and removes general-3"."""

    component: Change | None
    sentence: str
    """What happens, in Markdown, with `{}` as the placeholder for `subject`."""
    subject: str
    is_destructive: bool
    is_risky: bool = False
    """Whether it destroys nothing, but opens a port to everyone, takes access away or restarts something."""


@dataclass(frozen=True)
class _Described:
    """A change, with the sentence of its meaning that applies to it."""

    change: Change
    meaning: Meaning
    sentence: str
    is_destructive: bool
    is_risky: bool

    @property
    def is_machine(self) -> bool:
        """Whether the change creates, replaces or deletes a whole machine."""
        return self.meaning.is_machine and self.change.op != "update" and bool(self.sentence)


def _meaning(preview: Preview, change: Change) -> Meaning:
    component = preview.component_of(change)
    if component and not component.type.startswith("rackwright:"):
        component = None
    if change.kind == "Command":
        meaning = step_meaning(preview, change, component)
    else:
        meaning = resource_meaning(preview, change) if component else unknown_resource(change)
    if change.op == "delete" and change.old.get("retainOnDelete"):
        return replace(meaning, delete="stops managing {}, and keeps it", destructive=())
    return meaning


def _describe(preview: Preview, change: Change) -> _Described:
    meaning = _meaning(preview, change)
    is_again = change.op == "update" or (change.op == "replace" and meaning.replace is None)
    event = "again" if is_again else change.op
    is_destructive = event in meaning.destructive or change.op in meaning.destructive
    return _Described(change, meaning, getattr(meaning, event), is_destructive, event in meaning.risky)


def _as_markdown(sentence: str) -> str:
    """Return a sentence on one line, with its markup escaped. A user may have written it."""
    return re.sub(r"[\\`*<\[#]", r"\\\g<0>", " ".join(sentence.split()))


def _forced(preview: Preview) -> Iterator[Effect]:
    """Yield a destructive effect for each guard that the change newly forces for a node."""
    for change in preview.changes.values():
        if change.kind == "Stash" and change.name.endswith(FORCE_RECORD) and change.op != "delete":
            was, now = ((state.get("inputs") or {}).get("input") or {} for state in (change.old, change.new))
            for guard, risk in RISKS.items():
                for node in now:
                    if change.op != "same" and guard in now[node] and guard not in was.get(node, ()):
                        sentence = f"forces the guard `{guard}` for {{}}: if it goes, {risk}"
                        yield Effect(preview.component_of(change), sentence, node, is_destructive=True)


def _effects_of(preview: Preview, described: _Described, rule: RiskyRule | None) -> Iterator[Effect]:
    """Yield the effect of one change, and then the risks that have been found in it."""
    change = described.change

    def effect(
        sentence: str, subject: str, settings: Sequence[str], *, is_destructive: bool = False, is_risky: bool
    ) -> Effect:
        cause = f" (changed: {', '.join(f'`{each}`' for each in settings)})" if settings else ""
        short = preview.short(subject) if "{}" in sentence else ""
        return Effect(
            preview.component_of(change), _as_markdown(sentence) + cause, short, is_destructive, is_risky
        )

    logged = preview.risks.get((change.type, change.name), ())
    risks = [*listener_risks(change), *(each for each in logged if each.sentence)]
    sentence, subject = described.sentence, described.meaning.subject
    if rule and sentence:
        yield effect(sentence + rule.note, subject, rule.settings, is_risky=True)
    elif sentence and described.is_risky and not (described.is_destructive or risks):
        yield effect(sentence, subject, [name for each in logged for name in each.settings], is_risky=True)
    elif sentence:
        yield effect(sentence, subject, (), is_destructive=described.is_destructive, is_risky=False)
    for risk in risks:
        yield effect(risk.sentence, risk.subject, risk.settings, is_risky=True)


def effects(preview: Preview) -> Iterator[Effect]:
    """Yield the effects of a preview: forced guards, then nodes that leave, then machines, then the rest.

    Changes that only follow from creating, replacing or deleting a machine are left out.
    """
    yield from _forced(preview)
    described = [
        _describe(preview, change)
        for change in preview.changes.values()
        if change.op != "same"
        and change.state.get("custom")
        and not change.type.startswith("pulumi:providers:")
    ]
    # The order of Pulumi's steps differs from run to run, so sort them.
    described.sort(
        key=lambda each: (
            not each.meaning.is_departure,
            not each.is_machine,
            each.change.name,
            each.change.urn,
        )
    )
    machines = {each.meaning.subject for each in described if each.is_machine} - {""}
    rules = risky_rules(preview)
    for each in described:
        subject = each.meaning.subject
        is_implied = (
            subject in machines
            and not each.is_machine
            and not each.meaning.is_departure
            and each.change.kind != "FloatingIp"
        )
        if not is_implied:
            yield from _effects_of(preview, each, rules.get(each.change.urn))
