"""What a cloud says that it offers."""

from collections.abc import Sequence
from dataclasses import dataclass

OVN = "ovn"
_PREFERRED_PROVIDERS = ("amphora", "amphorav2", "octavia", OVN)
"""Octavia's well-known providers. The first three are names of one, which can do more than the last."""


@dataclass(frozen=True)
class Offers:
    """A cloud's load balancers and availability zones. None or an empty list means that it is not known."""

    has_balancers: bool | None = None
    providers: Sequence[str] = ()
    """The names of the implementations of load balancers."""
    compute_zones: Sequence[str] = ()
    volume_zones: Sequence[str] = ()

    def provider_named(self, typed: str) -> str:
        """Return a provider's name as the cloud spells it."""
        known = (*self.providers, *_PREFERRED_PROVIDERS)
        return next((each for each in known if each.lower() == typed.lower()), typed)

    def may_have_provider(self, provider: str) -> bool:
        return not self.providers or provider in self.providers

    @property
    def best_provider(self) -> str:
        """The provider to use if the user names none. `providers` must be known."""
        return next((each for each in _PREFERRED_PROVIDERS if each in self.providers), self.providers[0])

    def no_such_provider(self, provider: str) -> str:
        """Return the error message for a provider that the cloud does not have."""
        return (
            f"got {provider!r}, but Octavia has only {', '.join(self.providers)}. Leave it out, or name one"
        )
