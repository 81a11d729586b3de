"""DNS names in their normal form: fully qualified, in lower-case ASCII, and without the final dot."""

import re
from typing import Annotated

import idna
from pydantic import AfterValidator

from rackwright.config.types import Text

_LABEL = re.compile(r"(?!-)[a-z0-9_-]{1,63}(?<!-)")
_LONGEST = 253


def normal(text: str) -> str:
    """Return a name in lower-case ASCII without the final dot. Raise `ValueError` if it is not a DNS name.

    International labels are converted to Punycode, and the first label may be `*`.
    """
    try:
        labels = idna.uts46_remap(text.strip(), std3_rules=False).removesuffix(".").split(".")
        labels = [label if label.isascii() else idna.alabel(label).decode() for label in labels]
    except idna.IDNAError as error:
        raise ValueError(f"This is not a valid international name: {error}") from None
    if not all(map(_LABEL.fullmatch, labels[1:] if labels[0] == "*" else labels)):
        raise ValueError("Give a DNS name, in which each part has 1 to 63 letters, digits and inner hyphens")
    if len(name := ".".join(labels)) > _LONGEST:
        raise ValueError(f"A DNS name has at most {_LONGEST} characters")
    return name


def is_within(name: str, domain: str) -> bool:
    """Return whether a name is the domain or lies below it. Both must be in normal form."""
    return name == domain or name.endswith(f".{domain}")


def owner(text: str, domain: str) -> str:
    """Return the full name of a record.

    `@` is the domain itself. Any other name is relative to the domain unless it ends with the domain.
    """
    if text.strip() == "@":
        return domain
    if is_within(name := normal(text), domain):
        return name
    if text.strip().endswith("."):
        raise ValueError(f"{name} is not in the zone {domain}. Drop the final dot if it is a short name")
    return normal(f"{name}.{domain}")


def target(text: str, domain: str) -> str:
    """Return the full name that a CNAME, MX, NS or SRV record points to.

    A target may lie outside the zone, so it is relative to the domain only if it has no dot.
    """
    return normal(text) if "." in text else owner(text, domain)


def _zone_name(text: str) -> str:
    if "*" in text:
        raise ValueError("Give the zone's own name, such as example.org")
    return normal(text)


ZoneName = Annotated[Text, AfterValidator(_zone_name)]
