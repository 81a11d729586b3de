"""Models of the Cluster API v1alpha1 objects, limited to the fields that Rackwright can honour or ignore."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from rackwright.clouds.openstack.references import Filter, NetworkFilter, is_id
from rackwright.clouds.openstack.settings import Metadata, Tag
from rackwright.config import Model
from rackwright.config.documents import without_nulls
from rackwright.config.model import spelling
from rackwright.config.types import (
    Address,
    Cidr,
    Domain,
    Line,
    Many,
    Name,
    Port,
    Text,
    User,
    matching,
    with_empty_text,
)
from rackwright.distributions.kubernetes.versions import Version
from rackwright.model.node_plan import MOST_NODES
from rackwright.nodes.membership import LabelKey, LabelValue, Taint


def _only(allowed: object, advice: str) -> AfterValidator:
    """Return a validator that accepts only the value `allowed`, and otherwise fails with this advice."""

    def check(value: object) -> object:
        if value != allowed:
            raise ValueError(f"Rackwright cannot honour this. {advice}")
        return value

    return AfterValidator(check)


def _unsupported(advice: str) -> AfterValidator:
    """Return a validator for a field of the provider that has no equivalent, and so must be empty."""

    def check(value: object) -> None:
        if without_nulls(value):
            raise ValueError(f"Rackwright cannot honour this. {advice}")

    return AfterValidator(check)


_OwnKeys = Annotated[Any, _unsupported("kubeadm creates the cluster's keys. Remove it")]
_AtMostOneCidr = Annotated[Many[Cidr], Field(max_length=1)]
_Prefix = Annotated[Text, matching(r"[a-z0-9][a-z0-9-]{0,57}", "Use lower-case letters, digits and hyphens")]


class _Typed(Model):
    api_version: Line | None = None
    """The object's API version. It is ignored."""
    kind: Line | None = None
    """The object's kind. It is ignored."""


class ObjectMeta(Model):
    """The `metadata` of a Kubernetes object."""

    name: Name | None = None
    """The object's name, which becomes the name of the cluster, node or pool."""
    generate_name: _Prefix | None = None
    """A prefix for the name, used if there is no `name`. Machines that share a prefix are numbered in the
    order of the file.
    """
    namespace: Line | None = None
    """The object's namespace. It is ignored."""
    labels: Annotated[dict[LabelKey, LabelValue], BeforeValidator(with_empty_text)] = Field(
        default_factory=dict
    )
    """The object's labels. On a Machine, `set: master` marks a control node. Those in the metadata of a
    machine's spec become node labels.
    """


class _Secret(Model):
    """A reference to a Kubernetes Secret. Rackwright never reads the Secret."""

    name: Line
    """The name of the Secret."""
    namespace: Line | None = None
    """The namespace of the Secret."""


class _StockUserData(_Secret):
    """A reference to the user data of the provider's templates. It only runs kubeadm, as Rackwright does."""

    name: Annotated[
        Text,
        matching(
            r"(master|worker)-user-data",
            "Rackwright cannot read your own user data. Move it to cloud_init or before_join",
        ),
    ]
    """The name of the Secret: `master-user-data` or `worker-user-data`. Any other user data is refused."""


class _Provider(_Typed):
    """The fields that the provider specs of a cluster and of a machine have in common."""

    cloud_name: Line | None = None
    """The entry of `clouds.yaml` to log in with. All objects that set it must agree."""
    clouds_secret: _Secret | None = None
    """The Secret with a copy of `clouds.yaml`. It is ignored, because Rackwright reads the file itself."""
    tags: Many[Tag] = ()
    """OpenStack tags. A cluster's go on all of its resources, and a machine's on that machine."""
    metadata: Mapping[str, Any] | None = None
    """The provider spec's own metadata. It is ignored."""


class _ClusterConfiguration(_Typed):
    """The keys of kubeadm's ClusterConfiguration that the provider's templates set."""

    control_plane_endpoint: Annotated[Text, matching(r"[\w.-]+(:\d+)?", "Give address:port")] | None = None
    """The API's address. An IP address must be a floating IP, and a DNS name joins the API's certificate."""
    kubernetes_version: Version | None = None
    """The Kubernetes version. All versions in the files must be the same."""

    @property
    def api_host(self) -> str:
        """The address or DNS name in `control_plane_endpoint`, or "" if there is none."""
        return (self.control_plane_endpoint or "").partition(":")[0]

    @classmethod
    def expand(cls, data: Any) -> Any:
        known = map(spelling, cls.model_fields)
        if isinstance(data, Mapping) and (others := set(map(spelling, data)) - set(known)):
            typed = ", ".join(key for key in data if spelling(key) in others)
            raise ValueError(f"Move {typed} to kubeadm.cluster_configuration in the stack's config")
        return data


class ClusterValue(_Provider):
    """The OpenStack settings of a Cluster, at `spec.providerSpec.value`."""

    node_cidr: Cidr | None = None
    """The CIDR of the network to create for the machines."""
    dns_nameservers: Many[Address] = ()
    """The addresses of the DNS servers for the network that is created."""
    external_network_id: Line | None = None
    """The id of the external network that provides floating IPs."""
    disable_server_tags: bool = False
    """Whether to create servers without tags, for a Nova older than microversion 2.52."""
    managed_security_groups: bool = False
    """Whether the provider creates security groups. It is ignored, because Rackwright always creates them."""
    disable_port_security: Annotated[bool, _only(False, "Security groups guard every machine")] = False
    """Whether to turn port security off. It must be false, because security groups protect every machine."""
    cluster_configuration: _ClusterConfiguration = _ClusterConfiguration()
    """The version and the endpoint of the cluster."""
    managed_api_server_load_balancer: bool = False
    """Whether the API is behind a load balancer, which makes the endpoint of the kind `octavia`."""
    api_server_load_balancer_floating_ip: Address | None = None
    """An existing floating IP for that load balancer."""
    api_server_load_balancer_port: Port | None = None
    """The port on which that load balancer serves the API."""
    api_server_load_balancer_additional_ports: Annotated[
        Any, _unsupported("Reach the nodes through a bastion, and remove it")
    ] = None
    """More ports of that load balancer. There must be none."""
    use_octavia: bool = False
    """Whether load balancers come from Octavia. It is ignored, because they always do."""
    external_router_ips: Annotated[Any, _unsupported("Create the router, and set openstack.router")] = None
    """Fixed addresses for the router's gateway. There must be none."""
    ca_key_pair: _OwnKeys = None
    """The cluster's CA. It must be empty."""
    etcd_ca_key_pair: _OwnKeys = None
    """The CA of etcd. It must be empty."""
    front_proxy_ca_key_pair: _OwnKeys = None
    """The CA of the front proxy. It must be empty."""
    sa_key_pair: _OwnKeys = None
    """The key that signs service account tokens. It must be empty."""


class _ClusterProviderSpec(Model):
    value: ClusterValue = ClusterValue()
    """The cluster's OpenStack settings."""


class _Ranges(Model):
    cidr_blocks: _AtMostOneCidr = ()
    """A list of at most one CIDR."""


class _ClusterNetwork(Model):
    services: _Ranges = _Ranges()
    """The CIDR from which Kubernetes Services get their addresses."""
    pods: _Ranges = _Ranges()
    """The CIDR from which pods get their addresses."""
    service_domain: Domain | None = None
    """The DNS domain of Kubernetes Services, such as `cluster.local`."""


class _ClusterSpec(Model):
    cluster_network: _ClusterNetwork = _ClusterNetwork()
    """The networks of pods and Services."""
    provider_spec: _ClusterProviderSpec = _ClusterProviderSpec()
    """The settings that are specific to OpenStack."""


class Cluster(_Typed):
    """A Cluster object."""

    kind: Literal["Cluster"]
    """The object's kind."""
    metadata: ObjectMeta
    """The object's metadata, which gives the cluster its name."""
    spec: _ClusterSpec = _ClusterSpec()
    """The cluster's network and OpenStack settings."""


class _Subnet(Model):
    uuid: Line
    """The id of the subnet."""


class NetworkParam(Model):
    """An item of a machine's `networks`, which selects existing networks."""

    uuid: Line | None = None
    """The id of the network."""
    filter: NetworkFilter | None = None
    """A Neutron query that selects networks."""
    filters: NetworkFilter | None = None
    """Another spelling of `filter`. Give only one of the two."""
    subnet_id: Line | None = None
    """The id of a subnet on which the machine gets a port."""
    subnets: Many[_Subnet] = ()
    """Subnets on each of which the machine gets a port."""
    fixed_ip: Annotated[Any, _unsupported("Neutron chooses each address. Remove it")] = None
    """The machine's address on this network. It must be empty."""

    @model_validator(mode="after")
    def _selects(self) -> Self:
        if not self.chosen() or (self.filter and self.filters):
            raise ValueError("Give uuid, subnet_id or one filter")
        return self


class SecurityGroupParam(Model):
    """An item of a machine's `securityGroups`. A plain string is short for its `uuid` or `name`."""

    uuid: Line | None = None
    """The id of the security group."""
    name: Line | None = None
    """The name of the security group."""
    filter: Filter | None = None
    """A Neutron query that selects security groups."""

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"uuid" if is_id(data.strip()) else "name": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _selects(self) -> Self:
        if not self.chosen():
            raise ValueError("Give uuid, name or filter")
        return self


class _RootVolume(Model):
    disk_size: Annotated[int, Field(ge=0)] = 0
    """The size of the root volume in GB. With 0, the machine has no root volume."""
    source_type: Literal["image", "snapshot", "volume"] = "image"
    """Whether `source_uuid` refers to an image, a snapshot or a volume."""
    source_uuid: Line | None = None
    """The id of the image, snapshot or volume to boot from. The default is the machine's image."""
    volume_type: Line | None = None
    """The Cinder volume type."""
    device_type: Literal["disk"] = "disk"
    """The kind of block device. Only `disk` is supported."""


class MachineValue(_Provider):
    """The OpenStack settings of a machine, at `providerSpec.value` in its spec."""

    flavor: Line
    """The name or id of the Nova flavor."""
    image: Line | None = None
    """The name or id of the image."""
    ssh_user_name: User | None = None
    """The user that Rackwright logs in as."""
    key_name: Line | None = None
    """The name of an existing Nova key pair that may also log in."""
    availability_zone: Line | None = None
    """The Nova availability zone."""
    networks: Many[NetworkParam] = ()
    """Existing networks to attach the machine to. The first network of the first control node becomes the
    cluster's network.
    """
    floating_ip: Address | None = None
    """An existing floating IP for the machine. The first that a control node has becomes the cluster's
    endpoint instead.
    """
    security_groups: Many[SecurityGroupParam] = ()
    """Existing security groups for the machine, in addition to those that Rackwright creates."""
    server_metadata: Metadata = Field(default_factory=dict)
    """Nova metadata for the server."""
    config_drive: bool | None = None
    """Whether the server gets its user data from a config drive. By default it does only on a provider
    network.
    """
    root_volume: _RootVolume = _RootVolume()
    """The Cinder volume to boot from. By default the machine boots from the flavor's disk."""
    user_data_secret: _StockUserData | None = None
    """The Secret with the machine's user data. Only the two of the provider's templates are accepted, and
    they are not read.
    """
    trunk: Annotated[bool, _only(False, "It makes no trunk ports")] = False
    """Whether to create a trunk port. It must be false, because Rackwright creates none."""
    kubeadm_configuration: Annotated[
        Any,
        _unsupported("Set kubeadm.kubelet_args in the stack's config, or the machine's labels and taints"),
    ] = None
    """kubeadm's settings for this one machine. There must be none."""


class _MachineProviderSpec(Model):
    value: MachineValue
    """The machine's OpenStack settings."""


class _Versions(Model):
    kubelet: Version | None = None
    """The Kubernetes version of the kubelet. All versions in the file must be the same."""
    control_plane: Version | None = None
    """The Kubernetes version of the control plane. Setting it makes the Machine a control node."""


class MachineSpec(Model):
    """The `spec` of a Machine, or of the template in a MachineSet or MachineDeployment."""

    metadata: ObjectMeta = ObjectMeta()
    """Metadata for the Kubernetes node. Only its labels are used."""
    taints: Many[Taint] = ()
    """The taints of the Kubernetes node."""
    provider_spec: _MachineProviderSpec
    """The settings that are specific to OpenStack."""
    versions: _Versions = _Versions()
    """The Kubernetes versions that the machine runs."""


class _Named(_Typed):
    metadata: ObjectMeta
    """The object's metadata, which must have `name` or `generateName`."""

    @model_validator(mode="after")
    def _has_a_name(self) -> Self:
        if not (self.metadata.name or self.metadata.generate_name):
            raise ValueError("Add metadata.name")
        return self


class Machine(_Named):
    """A Machine object. It becomes a control node, or a pool with one node."""

    kind: Literal["Machine"]
    """The object's kind."""
    spec: MachineSpec
    """The description of the machine."""


class _Template(Model):
    metadata: ObjectMeta = ObjectMeta()
    """The template's own metadata. It is ignored."""
    spec: MachineSpec
    """The description of each machine."""


class _DeploymentSpec(Model):
    replicas: Annotated[int, Field(ge=0, le=MOST_NODES)] = 1
    """The number of machines in the pool."""
    selector: Mapping[str, Any] | None = None
    """The label selector for the machines. It is ignored."""
    template: _Template
    """The template for the pool's machines."""


class MachineDeployment(_Named):
    """A MachineDeployment or MachineSet object. It becomes a worker pool."""

    kind: Literal["MachineDeployment", "MachineSet"]
    """The object's kind. Both kinds are treated alike."""
    spec: _DeploymentSpec
    """The number of machines, and their template."""
