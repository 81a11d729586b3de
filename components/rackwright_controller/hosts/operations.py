"""The operation that gives an existing host back."""

import re
from dataclasses import dataclass

from rackwright_controller.errors import CommandFailed, Unreachable
from rackwright_controller.step import Operation, Step, names_forced_by_environment

_SCRIPTS = ["clouds/existing/scripts/release.sh"]


@dataclass(frozen=True, kw_only=True)
class Release:
    """Undoes Rackwright's changes to a host, if the host still has the claim that this stack made."""

    node: str
    claim_id: str

    def run(self, step: Step) -> None:
        node, is_forced = self.node, self.node in names_forced_by_environment()
        try:
            answer = step.hosts.call(node, _SCRIPTS, "release", node, self.claim_id, str(is_forced).lower())
        except Unreachable:
            step.note_remains(
                f"{node} accepts no login, so it is left as it is. "
                "To clean it, run the scripts in its /etc/rackwright/release.d"
            )
        except CommandFailed as failure:
            if not is_forced:
                raise
            step.note_remains(f"{node} is not clean, since {failure.cause}")
        else:
            if failed := re.findall(r"^failed: (.*)$", answer, re.MULTILINE):
                step.note_remains(
                    f"{node} is not clean. Run these there with bash, and then delete /etc/rackwright: "
                    + " ".join(failed)
                )


OPERATIONS: dict[str, type[Operation]] = {"release": Release}
