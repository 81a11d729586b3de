"""Converts the values of DNS records to and from one normal form, in which they can be compared.

The normal form is that of a zone file, with names fully qualified, in lower case and with the final dot. A
TXT value is its bare text, without quotes.
"""

from __future__ import annotations

from typing import Any

import dns.exception
import dns.name
import dns.rdata

_LONGEST_STRING = 255


def from_zone_file(kind: str, text: str) -> str:
    """Return the normal form of a value in zone-file syntax, taking every name as fully qualified.

    An invalid value raises `dns.exception.DNSException`.
    """
    parsed: Any = dns.rdata.from_text("IN", kind, text, origin=dns.name.root, relativize=False)
    if kind == "TXT":
        return b"".join(parsed.strings).decode(errors="replace")
    if kind == "CAA":
        return str(parsed.replace(tag=parsed.tag.lower()).to_text())
    return str(parsed.to_text().lower())


def reported(kind: str, text: str) -> str:
    """Return the normal form of a value that a DNS service reported.

    A value that cannot be parsed was not written by Rackwright, and is returned unchanged.
    """
    try:
        return from_zone_file(kind, text)
    except dns.exception.DNSException:
        return text


def to_zone_file(kind: str, value: str) -> str:
    """Return a value in zone-file syntax. A TXT value is split into quoted strings of 255 characters."""
    if kind != "TXT":
        return value
    pieces = [value[start : start + _LONGEST_STRING] for start in range(0, len(value), _LONGEST_STRING)]
    return " ".join('"' + piece.replace("\\", "\\\\").replace('"', '\\"') + '"' for piece in pieces)


def fields(kind: str, value: str) -> list[str]:
    """Split a value into its fields, without quotes and without the final dot of names."""
    if kind == "TXT":
        return [value]
    if kind == "CAA":
        parsed: Any = dns.rdata.from_text("IN", kind, value)
        return [str(parsed.flags), parsed.tag.decode(), parsed.value.decode()]
    return [field.removesuffix(".") or "." for field in value.split()]


def from_fields(kind: str, parts: list[str]) -> str:
    """Return the normal form of a value that is given as unquoted fields."""
    if kind == "TXT":
        return "".join(parts)
    if kind == "CAA":
        parts = [*parts[:-1], to_zone_file("TXT", parts[-1]) or '""']
    return reported(kind, " ".join(parts))
