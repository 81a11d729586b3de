"""Tells `rackwright review` which ports a change to a host's firewall opens to everyone, or closes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pulumi import Input

from rackwright.model.access import is_everyone, shut_out
from rackwright.model.outputs import derive, with_secrecy
from rackwright.remote import staged
from rackwright.remote.meaning import Risk, announce_risks, is_review
from rackwright.state.migrations import firewall_of_0_2


def _sources(rules: str) -> dict[str, set[str]]:
    """Return the CIDRs that may reach each guarded port, by a name such as `443/tcp`."""
    found: dict[str, set[str]] = defaultdict(set)
    for verb, protocol, ports, *cidrs in map(str.split, rules.splitlines()):
        if verb in ("allow", "guard", "ssh"):
            found["SSH" if verb == "ssh" else f"{ports}/{protocol}".removeprefix("-/")].update(cidrs)
    return found


def _summary(rules: str, inventory: Sequence[str], is_secret: bool) -> dict[str, Any]:
    """Return whom the rules admit besides the inventory's hosts, which lose access only as they leave."""
    sources = {port: sorted(cidrs.difference(inventory)) for port, cidrs in _sources(rules).items()}
    return {"sources": sources, "is_secret": is_secret}


def notes(rules: Input[str], inventory: Sequence[Input[str]]) -> dict[str, Input[Any]]:
    """Return what a step that installs `rules` stores, for `announce` to compare with in a later run."""

    def summary(known: Sequence[Any]) -> dict[str, Any]:
        (text, is_secret), hosts = known
        return _summary(text, hosts, is_secret)

    return {"firewall": derive([with_secrecy(rules), inventory], summary)}


def _risks(
    old: Mapping[str, Sequence[str]],
    after: str,
    subject: str,
    inventory: Sequence[str],
    settings: Mapping[str, str],
    *,
    is_secret: bool,
) -> Iterator[Risk]:
    new = _sources(after)
    for port in sorted(old.keys() | new.keys()):
        setting, before = [settings.get(port) or "rules"], set(old.get(port, ()))
        if port not in new:
            yield Risk(
                f"stops filtering {port} on {{}}, which leaves it to the site's own rules", subject, setting
            )
        elif is_everyone(new[port]) and not is_everyone(before):
            yield Risk(f"opens {port} on {{}} to everyone", subject, setting)
        elif lost := shut_out(sorted(before - set(inventory)), new[port]):
            whom = "some addresses" if is_secret else ", ".join(lost)
            yield Risk(f"no longer allows {port} on {{}} from {whom}", subject, setting)


def announce(
    step: str, subject: str, rules: Input[str], inventory: Sequence[Input[str]], settings: Mapping[str, str]
) -> None:
    """Log the risks of a step that installs `rules`. `settings` names the setting behind each port."""

    def find(known: Sequence[Any]) -> Iterator[Risk]:
        (after, is_secret), hosts = known
        stored = staged.notes_of(step)
        before = stored["firewall"] if stored else _summary(*firewall_of_0_2(step))
        is_secret = is_secret or before["is_secret"]
        return _risks(before["sources"], after, subject, hosts, settings, is_secret=is_secret)

    if is_review():
        announce_risks(staged.host_step_type(step), step, [with_secrecy(rules), inventory], find)
