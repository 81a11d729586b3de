"""Tells `rackwright review` which ports a change to a host's firewall opens to everyone, or closes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pulumi import Input

from rackwright.model.access import is_everyone, shut_out
from rackwright.model.outputs import with_secrecy
from rackwright.remote.meaning import Risk, announce_risks, is_review
from rackwright.state import stored_programs
from rackwright.state.previous import REMOTE_COMMAND, previous_state


def _sources(rules: str) -> dict[str, set[str]]:
    """Return the CIDRs that may reach each guarded port, by a name such as `443/tcp`."""
    found: dict[str, set[str]] = defaultdict(set)
    for verb, protocol, ports, *cidrs in map(str.split, rules.splitlines()):
        if verb in ("allow", "guard", "ssh"):
            found["SSH" if verb == "ssh" else f"{ports}/{protocol}".removeprefix("-/")].update(cidrs)
    return found


def _risks(
    before: str,
    after: str,
    subject: str,
    inventory: Sequence[str],
    settings: Mapping[str, str],
    *,
    is_secret: bool,
) -> Iterator[Risk]:
    old, new = _sources(before), _sources(after)
    for port in sorted(old.keys() | new.keys()):
        setting = [settings.get(port) or "rules"]
        if port not in new:
            yield Risk(
                f"stops filtering {port} on {{}}, which leaves it to the site's own rules", subject, setting
            )
        elif is_everyone(new[port]) and not is_everyone(old[port]):
            yield Risk(f"opens {port} on {{}} to everyone", subject, setting)
        elif lost := shut_out(sorted(old[port] - set(inventory)), new[port]):
            whom = "some addresses" if is_secret else ", ".join(lost)
            yield Risk(f"no longer allows {port} on {{}} from {whom}", subject, setting)


def announce(
    step: str, subject: str, rules: Input[str], inventory: Sequence[Input[str]], settings: Mapping[str, str]
) -> None:
    """Log the risks of a step that installs `rules`. `settings` names the setting behind each port.

    A host of the `inventory` that loses its access has only left the cluster.
    """

    def find(known: Sequence[Any]) -> Iterator[Risk]:
        (after, is_secret), hosts = known
        stored = previous_state().outputs(REMOTE_COMMAND, step).get("stdin", "")
        earlier_hosts = stored_programs.words(stored, "INVENTORY")
        was_secret = 'secret "${RULES[@]}"' in stored_programs.last_script(stored)
        before = stored_programs.variable(stored, "RULES") or ""
        return _risks(
            before, after, subject, [*hosts, *earlier_hosts], settings, is_secret=is_secret or was_secret
        )

    if is_review():
        announce_risks(REMOTE_COMMAND, step, [with_secrecy(rules), inventory], find)
