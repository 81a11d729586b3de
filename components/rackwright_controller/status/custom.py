"""The probe for a node whose distribution supplies a shell function `probe` of its own.

That function prints one fact in each line: `version VERSION` if the host is a member, `quorum` if it
serves the cluster's API, `node NAME STATE` for each member, and what `expiries FILE...` prints.
"""

from dataclasses import replace
from datetime import UTC, datetime

from rackwright_controller.facts import Unknown
from rackwright_controller.status.host import HostProbe
from rackwright_controller.status.model import ClusterView, Expiry, Observation
from rackwright_controller.status.replies import Replies


class CustomProbe(HostProbe):
    """Adds the facts that a distribution's own `probe` function prints."""

    seconds = 60

    def __init__(self, scripts: str) -> None:
        """Keep `scripts`, the bash source that defines `probe`."""
        self._scripts = scripts

    def commands(self) -> dict[str, str]:
        # Such a function runs without the shell's strict options, and its exit status means nothing.
        return super().commands() | {"probe": f"set +euo pipefail\n{self._scripts}\nprobe\nexit 0"}

    def read(self, replies: Replies) -> Observation:
        host = super().read(replies)
        seen = replies.read("probe", lambda text: _with_facts(host, text))
        return replace(host, membership=seen, view=seen) if isinstance(seen, Unknown) else seen


def _with_facts(seen: Observation, text: str) -> Observation:
    """Return the observation with the facts that `probe` has printed added to it."""
    facts: dict[str, list[list[str]]] = {}
    for first, *rest in filter(None, map(str.split, text.splitlines())):
        facts.setdefault(first, []).append(rest)

    seen = replace(seen, membership="none", view=Unknown("its probe does not report a quorum"))
    if "version" in facts:
        seen = replace(seen, membership="member", version=" ".join(facts["version"][0]))
    if "quorum" in facts:
        states = {words[0]: words[-1] for words in facts.get("node", ())}
        seen = replace(seen, view=ClusterView(states, Unknown("its probe does not report them")))
    if not isinstance(seen.expiries, Unknown):
        pairs = [words for words in facts.get("expires", ()) if len(words) == 2]
        more = [Expiry(datetime.fromtimestamp(int(seconds), UTC), file) for seconds, file in pairs]
        seen = replace(seen, expiries=[*seen.expiries, *more])
    if not isinstance(seen.failed_units, Unknown):
        seen = replace(
            seen, failed_units=[*seen.failed_units, *(each[0] for each in facts.get("failed", ()))]
        )
    return seen
