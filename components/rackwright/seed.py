"""One secret in the state, from which others follow without a resource of their own."""

import hmac
import secrets

from pulumi import Output, Resource

from rackwright.past import keep, past


class Seed:
    stored: Resource
    """Whatever is made from the seed waits for this, so that the next run has the same."""

    def __init__(self, name: str, parent: Resource) -> None:
        self._value: str = past().record(name) or secrets.token_hex(32)
        self.stored = keep(name, Output.secret(self._value), parent)

    def derive(self, purpose: str) -> bytes:
        return hmac.digest(self._value.encode(), purpose.encode(), "sha256")
