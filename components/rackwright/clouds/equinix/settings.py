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
    """The settings of an EquinixMetal cloud."""

    metro: Line
    """The code of the metro in which machines are created, such as `am`. It cannot be changed later."""
    auth_token: Deferred[Line] | None = None
    """The Equinix Metal API token. The default is the environment variable `METAL_AUTH_TOKEN`."""
    project_id: Deferred[Line] | None = None
    """The id of an existing project to use. By default a project is created. It cannot be changed later."""
    organization_id: Deferred[Line] | None = None
    """The id of the organization in which to create the project. Leave it out if you set `project_id`."""
    image: Deferred[Line] = "debian_12"
    """The operating system for machines that set no `image` of their own."""
    billing_cycle: Word[Literal["hourly", "monthly"]] = "hourly"
    """How new machines are billed."""
    addresses: int = 32
    """The number of public IPv4 addresses to reserve, as a power of two from 2 to 256. Each machine takes two
    of them. It cannot be changed later.
    """
    tags: Many[Line] = ()
    """Tags for every machine, in addition to `rackwright` and the cloud's name."""
    ssh: Ssh = Ssh()
    """How Rackwright logs in to the machines over SSH, and which other keys they accept."""
    site: Site = Site()
    """The proxy, mirrors and CA certificates that the machines use to fetch packages and images."""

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
    """The keyword arguments of `EquinixMetal`. `EquinixSettings` describes each of them."""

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
