"""What a step tells the operator, with secrets masked."""

import itertools
import json
import re
import sys
from collections import deque
from collections.abc import Iterable

_TAIL = 30


class Log:
    """Prints progress at once, and keeps the last lines of the commands' output to show after a failure."""

    def __init__(self) -> None:
        self._secrets: set[str] = set()
        self._lines: deque[str] = deque(maxlen=10 * _TAIL)

    def hide(self, *secrets: str) -> None:
        """Mask each line of these secrets in later output, in its plain, shell-quoted and JSON forms."""
        for secret in secrets:
            for line in filter(None, map(str.strip, secret.splitlines())):
                self._secrets |= {line, line.replace("'", "'\\''"), json.dumps(line)[1:-1]}

    def masked(self, text: str) -> str:
        longest_first = sorted(self._secrets, key=len, reverse=True)
        return re.sub("|".join(map(re.escape, longest_first)), "[secret]", text) if longest_first else text

    def say(self, text: str) -> None:
        """Print a message on standard error, with secrets masked."""
        print(self.masked(text), file=sys.stderr, flush=True)

    def keep(self, output: str) -> None:
        """Save a command's output for `tail`, without blank lines and the scripts' `rackwright-` lines."""
        self._lines.extend(
            line for line in output.splitlines() if line.strip() and not line.startswith("rackwright-")
        )

    def tail(self) -> Iterable[str]:
        """Return the last saved lines, with consecutive duplicates dropped and secrets masked."""
        distinct = [line for line, _ in itertools.groupby(self._lines)]
        return map(self.masked, distinct[-_TAIL:])
