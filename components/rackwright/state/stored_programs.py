"""Reads the bash programs that steps have stored in the state as their standard input."""

import base64
import gzip
import re
import shlex

_PACKED = re.compile(r"printf %s (\S+) \| base64 --decode \| gzip -d\)")


def packed_data(stdin: str) -> str | None:
    """Return the compressed program in base64, or None if it is not compressed, as in release 0.1.0."""
    found = _PACKED.search(stdin)
    return found[1] if found else None


def unpacked(stdin: str) -> str:
    """Return the text of a stored program."""
    data = packed_data(stdin)
    return gzip.decompress(base64.b64decode(data)).decode() if data else stdin


def last_script(stdin: str) -> str:
    """Return the last script of a compressed program with its variables, or "" for any other text."""
    program = unpacked(stdin) if packed_data(stdin) else ""
    return shlex.split(program[program.rindex("\nrun_step ") :])[-1] if program else ""


def variable(stdin: str, name: str) -> str | None:
    """Return the value of a variable of a stored program's last script, or None if it has none."""
    found = re.search(rf"^{name}=((?:'[^']*'|\"'\"|[^\s'])*)$", last_script(stdin), re.MULTILINE)
    return "".join(shlex.split(found[1])) if found else None


def words(stdin: str, name: str) -> list[str]:
    """Return the items of an array of a stored program's last script. None of them may have a line break."""
    found = re.search(rf"^{name}=\((.*)\)$", last_script(stdin), re.MULTILINE)
    return shlex.split(found[1]) if found else []
