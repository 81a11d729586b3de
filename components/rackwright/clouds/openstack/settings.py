"""The settings of an OpenStack cloud, and those of a machine on it."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self, TypedDict

from pulumi import Input
from pydantic import Field, model_validator

from rackwright.clouds.openstack.references import Network, SecurityGroup
from rackwright.config import Model
from rackwright.config.types import (
    Address,
    Cidr,
    Deferred,
    KeyedText,
    Line,
    Many,
    Positive,
    Text,
    User,
    matching,
)
from rackwright.remote.login import Ssh
from rackwright.remote.site import Site

BOOT_RECORD = "rackwright-boot"
"""The server metadata key that holds the boot record: digests of the settings that the server booted with."""
FIRST_KEY = "rackwright-first-key"
"""The server metadata key that holds the public half of the one-time host key in the server's user data."""

Tag = Annotated[Text, matching(r"[^/,\x00-\x1f]{1,60}", "Use up to 60 characters, and no slash or comma")]
_MetadataKey = Annotated[Text, matching(r"[\w:. -]{1,255}", "Use up to 255 letters, digits, spaces and -_:.")]
Metadata = KeyedText[_MetadataKey, Deferred[Annotated[Text, Field(max_length=255)]]]


class RootVolume(Model):
    """A Cinder volume that a server boots from. A plain number is short for its `size_gb`."""

    size_gb: Positive
    """The size of the root volume in GB."""
    type: Line | None = None
    """The Cinder volume type. By default Cinder chooses it."""
    source: Literal["image", "snapshot", "volume"] = "image"
    """What `source_id` refers to. An image or a snapshot is copied to a new volume, which is deleted with the
    machine. An existing volume is used as it is, and outlives the machine.
    """
    source_id: Deferred[Line] | None = None
    """The id of the image, snapshot or volume to boot from. It is required unless `source` is `image`, where
    the default is the machine's image.
    """

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"size_gb": data} if isinstance(data, int | str) else data

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if self.source != "image" and self.source_id is None:
            raise ValueError(f"Add source_id, the id of the {self.source}")
        return self


class ServerOptions(Model):
    """The keys of a machine's `cloud_options` on OpenStack."""

    networks: Many[Network] = ()
    """Existing networks to attach the machine to, in addition to the cloud's network, which comes first. Each
    is a name, an id or a mapping.
    """
    security_groups: Many[SecurityGroup] = ()
    """Existing security groups for the machine, in addition to those that Rackwright creates. Each is a name,
    an id or a mapping.
    """
    tags: Many[Tag] = ()
    """Tags for the server, its ports and a new floating IP, in addition to the cloud's `tags`."""
    metadata: Metadata = Field(default_factory=dict)
    """Nova metadata for the server. Keys and values can have up to 255 characters."""
    root_volume: RootVolume | None = None
    """A Cinder volume to boot from instead of the flavor's disk. Give a size in GB, or a mapping."""
    floating_ip: bool | Deferred[Address] | None = None
    """`true` for a new floating IP, `false` for none, or the address of an existing one. By default a machine
    gets one if it is not behind a jump host and there is an external network.
    """
    config_drive: bool | None = None
    """Whether the server gets its user data from a config drive. By default it does only on a provider
    network, which may have no metadata service.
    """
    key_name: Line | None = None
    """The name of an existing Nova key pair that may also log in to the machine."""
    user: User | None = None
    """The user that Rackwright logs in as. The default is the cloud's `ssh.user`, or else the usual user for
    the image's name.
    """
    flatcar: bool | None = None
    """Whether the image is Flatcar Container Linux. By default this is true if the image's name contains
    `flatcar`.
    """


class ApplicationCredential(Model):
    """An existing Keystone application credential."""

    id: Deferred[Line]
    """The id of the application credential."""
    secret: Deferred[Line]
    """The secret of the application credential."""


class OpenStackSettings(Model):
    """The settings of an OpenStack cloud."""

    cloud: Line | None = None
    """The entry of `clouds.yaml` to log in with. The default is `OS_CLOUD`. Without that, the other `OS_`
    environment variables are used.
    """
    region: Line | None = None
    """The OpenStack region. The default comes from `clouds.yaml` or the `OS_` environment variables."""
    image: Deferred[Line] | None = None
    """The name or id of the image for machines that set no `image` of their own. If several images have that
    name, a new machine gets the newest.
    """
    external_network: Line | None = None
    """The name or id of the external network that provides floating IPs and a new router's gateway. The
    default is the one that the existing router leads to. For a new router, it is the only external network.
    """
    network: Network | None = None
    """An existing network for the machines, as a name, an id or a mapping. By default a network is created
    from `cidr` and `dns_servers`.
    """
    cidr: Cidr = "10.42.0.0/20"
    """The CIDR of the network that Rackwright creates. It cannot be changed later. Leave it out if you set
    `network`.
    """
    dns_servers: Many[Address] = ()
    """The addresses of the DNS servers for the network that Rackwright creates. Leave it out if you set
    `network`.
    """
    router: Line | None = None
    """The name or id of an existing router to attach the new network to. By default a router is created.
    Leave it out if you set `network`.
    """
    create_router: bool = False
    """Whether to create a router for an existing `network` that has none."""
    address_pairs_allowed: bool = False
    """Set this if your site permits allowed address pairs on a `network` that belongs to another project.
    Without it, the `floating-ip` endpoint and a routed CNI are refused on such a network.
    """
    tags: Many[Tag] = ()
    """Tags for every resource that supports them, in addition to `rackwright` and the cloud's name. Volumes
    get them as metadata.
    """
    disable_server_tags: bool = False
    """Whether to create servers without tags. Set this if Nova is older than microversion 2.52."""
    create_timeout_minutes: Positive | None = None
    """How many minutes creating a server may take. The default is the environment variable
    `CLUSTER_API_OPENSTACK_INSTANCE_CREATE_TIMEOUT`, or else 30.
    """
    delete_timeout_minutes: Positive | None = None
    """How many minutes deleting a server may take. The default is the environment variable
    `CLUSTER_API_OPENSTACK_INSTANCE_DELETE_TIMEOUT`, or else 30.
    """
    check_quota: bool = True
    """Whether to refuse a run whose new resources exceed the project's remaining quota."""
    application_credential: ApplicationCredential | None = None
    """An existing application credential for software in the cluster, such as the cloud controller. By
    default Rackwright creates one when a cluster needs it.
    """
    credential_generation: Positive = 1
    """Raise this number to rotate the application credential that Rackwright creates."""
    ssh: Ssh = Ssh()
    """How Rackwright logs in to the machines over SSH, and which other keys they accept."""
    site: Site = Site()
    """The proxy, mirrors and CA certificates that the machines use to fetch packages and images."""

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
    """The keyword arguments of `OpenStack`. `OpenStackSettings` describes each of them."""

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
