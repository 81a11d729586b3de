"""Compares the CIDRs that may reach a port before and after a change."""

from collections.abc import Collection, Iterable
from ipaddress import IPv4Network, collapse_addresses

_WIDEST_SITE = 8
"""No site has a network with a shorter prefix than this, so such a CIDR means more or less everyone."""


def _networks(cidrs: Iterable[str]) -> list[IPv4Network]:
    """Parse CIDRs, and leave out anything else, such as the placeholder for a secret."""
    found = []
    for cidr in cidrs:
        try:
            found.append(IPv4Network(cidr))
        except ValueError:
            continue
    return found


def is_everyone(cidrs: Iterable[str]) -> bool:
    """Return whether these CIDRs admit the world at large."""
    return any(each.prefixlen < _WIDEST_SITE for each in _networks(cidrs))


def shut_out(before: Iterable[str], after: Collection[str]) -> list[str]:
    """Return the items of `before` that `after` does not cover in full."""
    staying = list(collapse_addresses(_networks(after)))
    return [
        cidr
        for cidr in before
        if cidr not in after and not any(old.subnet_of(new) for old in _networks([cidr]) for new in staying)
    ]
