"""Derives many secrets from one that is stored in the state, so that they need no resources of their own."""

import hmac
import secrets
from typing import Any

from pulumi import Input, Output, Resource

from rackwright.model.outputs import derive
from rackwright.state.history import plain_digest
from rackwright.state.previous import keep, previous_state


class RootSecret:
    """A random secret that is generated in the first run, and kept in a Stash called `name`."""

    stored: Resource
    """The Stash.

    Whatever uses a derived secret must wait for it, so that the next run derives the same one.
    """

    def __init__(self, name: str, parent: Resource) -> None:
        self._value: str = previous_state().record(name) or secrets.token_hex(32)
        self.stored = keep(name, Output.secret(self._value), parent)

    def derive(self, purpose: str) -> bytes:
        """Return 32 secret bytes, which are the same in every run for the same `purpose`."""
        return hmac.digest(self._value.encode(), purpose.encode(), "sha256")

    def digest(self, value: Input[Any]) -> Output[str]:
        """Return a keyed digest of a value, which may be stored in clear even if the value is a secret.

        Nobody can test a guess against it without the root secret. A resource that takes the digest as an
        input waits until the root secret is stored.
        """
        keyed = derive([value, self.stored.urn], lambda known: self.rekey(plain_digest(known[0])))
        return Output.unsecret(keyed)

    def rekey(self, unkeyed: str) -> str:
        """Turn a result of `plain_digest` into the keyed digest that `digest` gives for the same value."""
        return self.derive(f"digest {unkeyed}")[:10].hex()
