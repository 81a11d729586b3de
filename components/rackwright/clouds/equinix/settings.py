"""The settings of an EquinixMetal cloud."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self, TypedDict

from pulumi import Input
from pydantic import field_validator, model_validator

from rackwright.config import Model
from rackwright.config.types import Deferred, Line, Many, Word
from rackwright.remote.login import Ssh
from rackwright.remote.site import Site


class EquinixSettings(Model):
    metro: Line
    auth_token: Deferred[Line] | None = None
    """By default METAL_AUTH_TOKEN."""
    project_id: Deferred[Line] | None = None
    """By default a project is made."""
    organization_id: Deferred[Line] | None = None
    """Where to make a project, if there is no `project_id`."""
    image: Deferred[Line] = "debian_12"
    """The default for machines."""
    billing_cycle: Word[Literal["hourly", "monthly"]] = "hourly"
    addresses: int = 32
    """The size of the public block that is reserved. Each machine takes two."""
    tags: Many[Line] = ()
    ssh: Ssh = Ssh()
    site: Site = Site()

    @field_validator("addresses")
    @classmethod
    def _is_a_block(cls, size: int) -> int:
        if size not in [2**power for power in range(1, 9)]:
            raise ValueError("Give a power of two, from 2 to 256")
        return size

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.project_id is not None and self.organization_id is not None:
            raise ValueError("Leave out organization_id: it is for a project that is made")
        if self.ssh.agent and not self.ssh.public_keys:
            raise ValueError(
                "With ssh.agent, add the agent's key to ssh.public_keys, so that devices let it in"
            )
        return self


class EquinixArgs(TypedDict, total=False):
    metro: str
    auth_token: Input[str]
    project_id: Input[str]
    organization_id: Input[str]
    image: Input[str]
    billing_cycle: Literal["hourly", "monthly"]
    addresses: int
    tags: Sequence[str]
    ssh: Ssh | Mapping[str, Any]
    site: Site | Mapping[str, Any]
