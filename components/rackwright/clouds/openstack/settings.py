"""The settings of an OpenStack cloud, and those of a machine on it."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self, TypedDict

from pulumi import Input
from pydantic import Field, model_validator

from rackwright.clouds.openstack.references import Network, SecurityGroup
from rackwright.config import Model
from rackwright.config.types import Address, Cidr, Deferred, Line, Many, Positive, Text, User, matching
from rackwright.remote.login import Ssh
from rackwright.remote.site import Site

BOOT_RECORD = "rackwright-boot"
"""The metadata key that says which settings a server was booted with."""
FIRST_KEY = "rackwright-first-key"
"""The metadata key that holds the public half of the host key in a server's user data."""

Tag = Annotated[Text, matching(r"[^/,\x00-\x1f]{1,60}", "Use up to 60 characters, and no slash or comma")]
_MetadataKey = Annotated[Text, matching(r"[\w:. -]{1,255}", "Use up to 255 letters, digits, spaces and -_:.")]
Metadata = dict[_MetadataKey, Deferred[Annotated[Text, Field(max_length=255)]]]


class RootVolume(Model):
    size_gb: Positive
    type: Line | None = None
    source: Literal["image", "snapshot", "volume"] = "image"
    source_id: Deferred[Line] | None = None
    """By default the machine's image. A volume given here outlives the machine."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"size_gb": data} if isinstance(data, int | str) else data

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if self.source != "image" and self.source_id is None:
            raise ValueError(f"Add source_id, the id of the {self.source}")
        return self


class ServerOptions(Model):
    """What `cloud_options` holds on OpenStack."""

    networks: Many[Network] = ()
    """Beside the cloud's own, which comes first."""
    security_groups: Many[SecurityGroup] = ()
    """Beside ours."""
    tags: Many[Tag] = ()
    metadata: Metadata = Field(default_factory=dict)
    root_volume: RootVolume | None = None
    """To boot from."""
    floating_ip: bool | Deferred[Address] | None = None
    """True for a new one, or one that exists. By default only machines with no jump host have one."""
    config_drive: bool | None = None
    """By default only on a provider network, which may have no metadata service."""
    key_name: Line | None = None
    """A Nova key pair that may log in too."""
    user: User | None = None
    """The login, if it is not the cloud's."""
    flatcar: bool | None = None
    """Whether the image is Flatcar. By default its name says so."""


class ApplicationCredential(Model):
    id: Deferred[Line]
    secret: Deferred[Line]


class OpenStackSettings(Model):
    cloud: Line | None = None
    """An entry of clouds.yaml. By default OS_CLOUD, or else the other OS_ variables."""
    region: Line | None = None
    image: Deferred[Line] | None = None
    """The default for machines."""
    external_network: Line | None = None
    """By default that of the network's router, or the only one."""
    network: Network | None = None
    """One that exists. Otherwise one is made from `cidr` and `dns_servers`."""
    cidr: Cidr = "10.42.0.0/20"
    """Of the network that is made."""
    dns_servers: Many[Address] = ()
    router: Line | None = None
    """One that exists, for the network that is made."""
    create_router: bool = False
    """For a `network` that has none."""
    address_pairs_allowed: bool = False
    """Whether the site permits allowed address pairs on a `network` of another project."""
    tags: Many[Tag] = ()
    """For all that takes tags."""
    disable_server_tags: bool = False
    """For a Nova older than microversion 2.52."""
    create_timeout_minutes: Positive | None = None
    """For a server."""
    delete_timeout_minutes: Positive | None = None
    """For a server."""
    check_quota: bool = True
    """Whether to refuse a run that needs more than the project has left."""
    application_credential: ApplicationCredential | None = None
    """For software in the cluster. By default one is made."""
    credential_generation: Positive = 1
    """Changing it rotates the one that is made."""
    ssh: Ssh = Ssh()
    site: Site = Site()

    @model_validator(mode="after")
    def _one_network(self) -> Self:
        if self.network and (unused := self.model_fields_set & {"cidr", "dns_servers", "router"}):
            raise ValueError(f"Leave out {' and '.join(sorted(unused))}, or network, which exists already")
        if self.router and self.create_router:
            raise ValueError("Give router or create_router, not both")
        if self.ssh.agent and not self.ssh.public_keys:
            raise ValueError(
                "With ssh.agent, add the agent's key to ssh.public_keys, so that servers let it in"
            )
        return self


class OpenStackArgs(TypedDict, total=False):
    cloud: str
    region: str
    image: Input[str]
    external_network: str
    network: Input[str] | Network | Mapping[str, Any]
    cidr: str
    dns_servers: Sequence[str]
    router: str
    create_router: bool
    address_pairs_allowed: bool
    tags: Sequence[str]
    disable_server_tags: bool
    create_timeout_minutes: int
    delete_timeout_minutes: int
    check_quota: bool
    application_credential: ApplicationCredential | Mapping[str, Input[str]]
    credential_generation: int
    ssh: Ssh | Mapping[str, Any]
    site: Site | Mapping[str, Any]
