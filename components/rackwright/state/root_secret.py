"""One secret in the state, from which others follow without a resource of their own."""

import hmac
import secrets
from typing import Any

from pulumi import Input, Output, Resource

from rackwright.model.outputs import derive
from rackwright.state.history import plain_digest
from rackwright.state.previous import keep, previous_state


class RootSecret:
    stored: Resource
    """Whatever is made from the seed waits for this, so that the next run has the same."""

    def __init__(self, name: str, parent: Resource) -> None:
        self._value: str = previous_state().record(name) or secrets.token_hex(32)
        self.stored = keep(name, Output.secret(self._value), parent)

    def derive(self, purpose: str) -> bytes:
        return hmac.digest(self._value.encode(), purpose.encode(), "sha256")

    def digest(self, value: Input[Any]) -> Output[str]:
        """A digest that may be stored in clear, because nobody can test a guess against it without the seed.

        A resource that takes it as an input waits until the seed is stored.
        """
        keyed = derive([value, self.stored.urn], lambda known: self.rekey(plain_digest(known[0])))
        return Output.unsecret(keyed)

    def rekey(self, unkeyed: str) -> str:
        """Turn a digest from `config.history` into the one that `digest` gives for the same value."""
        return self.derive(f"digest {unkeyed}")[:10].hex()
