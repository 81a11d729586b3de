"""The normal form of a record's value.

It is that of a zone file, with names whole, in lower case and with the final dot. TXT is the bare text.
"""

from __future__ import annotations

from typing import Any

import dns.exception
import dns.name
import dns.rdata

_LONGEST_STRING = 255


def from_zone_file(kind: str, text: str) -> str:
    """Raises `dns.exception.DNSException`. Every name counts as whole."""
    parsed: Any = dns.rdata.from_text("IN", kind, text, origin=dns.name.root, relativize=False)
    if kind == "TXT":
        return b"".join(parsed.strings).decode(errors="replace")
    if kind == "CAA":
        return str(parsed.replace(tag=parsed.tag.lower()).to_text())
    return str(parsed.to_text().lower())


def reported(kind: str, text: str) -> str:
    """A value that a service has. One that we cannot read is not ours, and stays as it is."""
    try:
        return from_zone_file(kind, text)
    except dns.exception.DNSException:
        return text


def to_zone_file(kind: str, value: str) -> str:
    if kind != "TXT":
        return value
    pieces = [value[start : start + _LONGEST_STRING] for start in range(0, len(value), _LONGEST_STRING)]
    return " ".join('"' + piece.replace("\\", "\\\\").replace('"', '\\"') + '"' for piece in pieces)


def fields(kind: str, value: str) -> list[str]:
    """Unquoted, and with names lacking the final dot."""
    if kind == "TXT":
        return [value]
    if kind == "CAA":
        parsed: Any = dns.rdata.from_text("IN", kind, value)
        return [str(parsed.flags), parsed.tag.decode(), parsed.value.decode()]
    return [field.removesuffix(".") or "." for field in value.split()]


def from_fields(kind: str, parts: list[str]) -> str:
    if kind == "TXT":
        return "".join(parts)
    if kind == "CAA":
        parts = [*parts[:-1], to_zone_file("TXT", parts[-1]) or '""']
    return reported(kind, " ".join(parts))
