"""Running several commands on a host in one login, so that each can fail on its own."""

import base64
import shlex
from collections.abc import Callable, Mapping
from typing import TypeVar

from rackwright_controller.facts import Unknown

T = TypeVar("T")

_MARK = "rackwright-reply"
# Each reply is one line that ends with a full stop, so a truncated reply is not mistaken for a short one.
_ASK = f"""
export LC_ALL=C
ask() {{
  local output errors status
  {{
    IFS= read -r -d '' errors
    IFS= read -r -d '' output
    read -r status
  }} < <(
    exec 2>&1
    output=$(timeout "$seconds" bash -euo pipefail -c "$2" </dev/null)
    printf '\\0%s\\0%s\\n' "$output" $?
  )
  [[ $status == 0 ]] || output=$errors
  echo "{_MARK} $1 $status :$(printf %s "$output" | base64 -w 0) ."
}}
"""


def script(commands: Mapping[str, str], seconds: int) -> str:
    """Return a bash script that runs each command for at most `seconds`, and prints its reply."""
    asks = [f"ask {name} {shlex.quote(command)}" for name, command in commands.items()]
    return "\n".join([_ASK, f"seconds={seconds}", *asks, ""])


class Replies:
    """The reply of each command, parsed from the output of a script that `script` has built."""

    def __init__(self, output: str) -> None:
        lines = [line.split() for line in output.splitlines()]
        self._replies = {
            words[1]: (words[2], base64.b64decode(words[3].removeprefix(":")).decode(errors="replace"))
            for words in lines
            if len(words) == 5 and (words[0], words[4]) == (_MARK, ".")
        }

    def read(self, name: str, parse: Callable[[str], T]) -> T | Unknown:
        """Parse the reply of one command.

        Return `Unknown` if the reply is missing, the command has failed, or `parse` rejects its output.
        """
        if name not in self._replies:
            return Unknown("the host stopped answering")
        status, text = self._replies[name]
        if status == "124":
            return Unknown("there was no answer in time")
        if status != "0":
            return Unknown(text.strip().rpartition("\n")[2][:300] or f"its command exited with {status}")
        try:
            return parse(text)
        except (ValueError, LookupError, TypeError, AttributeError):
            return Unknown(f"its answer makes no sense: {text[:80]!r}")
