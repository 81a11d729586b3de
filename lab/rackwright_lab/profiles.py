"""The kinds of OpenStack cloud that the lab can be. Each but the first differs in a way that real ones do."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Profile:
    """How the lab's OpenStack is set up."""

    balancer_provider: str | None = "lab"
    """Octavia's only provider, or None if there is no Octavia. `lab` can do what amphora can."""
    zones: tuple[str, ...] = ("nova",)
    """Nova's availability zones, of which the first is the default. Cinder has only `nova`."""
    flavor_disk_gb: int = 20
    is_restricted: bool = False
    """Whether users log in with application credentials that may not create others."""
    resolves_by_default: bool = True
    """Whether servers can resolve names on a subnet that names no DNS servers."""


DEFAULT = "default"
PROFILES = {
    DEFAULT: Profile(),
    "no-octavia": Profile(balancer_provider=None),
    "ovn": Profile(balancer_provider="ovn"),
    "zones": Profile(zones=("az1", "az2", "az3")),
    "diskless": Profile(flavor_disk_gb=0),
    "restricted": Profile(is_restricted=True),
    "no-resolver": Profile(resolves_by_default=False),
}
