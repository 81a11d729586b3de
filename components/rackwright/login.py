"""The key that steps log in with."""

from dataclasses import dataclass
from typing import Self

import pulumi_tls as tls
from pulumi import Input, Output, Resource, ResourceOptions
from pydantic import model_validator

from rackwright.config import Model
from rackwright.config.keys import PrivateKey, PublicKey, public_half
from rackwright.config.types import Deferred, Many, Positive, User


class Ssh(Model):
    user: User | None = None
    private_key: Deferred[PrivateKey] | None = None
    agent: bool = False
    public_keys: Many[Deferred[PublicKey]] = ()
    """More keys that new machines let in. With `agent`, one of them is the agent's."""
    timeout_seconds: Positive = 600
    """How long a new machine may take to let us in."""

    @model_validator(mode="after")
    def _one_way_in(self) -> Self:
        if self.agent and self.private_key is not None:
            raise ValueError("Give private_key or agent, not both")
        return self


@dataclass(frozen=True)
class Login:
    private_key: Output[str] | None
    """None stands for the SSH agent."""
    public_keys: tuple[Input[str], ...]
    generated: bool = False

    @classmethod
    def given(cls, settings: Ssh) -> Self:
        if settings.private_key is None:
            return cls(None, settings.public_keys)
        private_key = Output.secret(settings.private_key)
        return cls(private_key, (Output.unsecret(private_key.apply(public_half)), *settings.public_keys))

    @classmethod
    def given_or_generated(cls, name: str, settings: Ssh, parent: Resource) -> Self:
        if settings.agent or settings.private_key is not None:
            return cls.given(settings)
        key = tls.PrivateKey(name, algorithm="ED25519", opts=ResourceOptions(parent=parent))
        public_key = key.public_key_openssh.apply(str.strip)
        return cls(key.private_key_openssh, (public_key, *settings.public_keys), generated=True)
