"""The objects of those files, as far as we can honour them."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from rackwright.clouds.openstack.references import Filter, NetworkFilter
from rackwright.clouds.openstack.settings import Metadata, Tag
from rackwright.config import Model
from rackwright.config.types import Address, Cidr, Domain, Line, Many, Name, Text, User, matching
from rackwright.distributions.kubernetes.versions import Version
from rackwright.model.node_plan import MOST_NODES
from rackwright.nodes.membership import LabelKey, LabelValue, Taint


def _only(allowed: object, advice: str) -> AfterValidator:
    def check(value: object) -> object:
        if value != allowed:
            raise ValueError(f"Rackwright cannot honour this. {advice}")
        return value

    return AfterValidator(check)


_OneRange = Annotated[Many[Cidr], Field(max_length=1)]
_Prefix = Annotated[Text, matching(r"[a-z0-9][a-z0-9-]{0,57}", "Use lower-case letters, digits and hyphens")]


class _Typed(Model):
    api_version: Line | None = None
    kind: Line | None = None


class ObjectMeta(Model):
    name: Name | None = None
    generate_name: _Prefix | None = None
    namespace: Line | None = None
    labels: dict[LabelKey, LabelValue] = Field(default_factory=dict)


class _Secret(Model):
    name: Line
    namespace: Line | None = None


class _StockUserData(_Secret):
    """The scripts that the templates name only run kubeadm, as we do."""

    name: Annotated[
        Text,
        matching(
            r"(master|worker)-user-data",
            "Rackwright cannot read your own user data. Move it to cloud_init or before_join",
        ),
    ]


class _Provider(_Typed):
    cloud_name: Line | None = None
    clouds_secret: _Secret | None = None
    """It holds a copy of clouds.yaml, which we read itself."""
    tags: Many[Tag] = ()


class ClusterValue(_Provider):
    node_cidr: Cidr | None = None
    dns_nameservers: Many[Address] = ()
    external_network_id: Line | None = None
    disable_server_tags: bool = False
    managed_security_groups: bool = False
    disable_port_security: Annotated[bool, _only(False, "Security groups guard every machine")] = False


class _ClusterProviderSpec(Model):
    value: ClusterValue = ClusterValue()


class _Ranges(Model):
    cidr_blocks: _OneRange = ()


class _ClusterNetwork(Model):
    services: _Ranges = _Ranges()
    pods: _Ranges = _Ranges()
    service_domain: Domain | None = None


class _ClusterSpec(Model):
    cluster_network: _ClusterNetwork = _ClusterNetwork()
    provider_spec: _ClusterProviderSpec = _ClusterProviderSpec()


class Cluster(_Typed):
    kind: Literal["Cluster"]
    metadata: ObjectMeta
    spec: _ClusterSpec = _ClusterSpec()


class _Subnet(Model):
    uuid: Line


class NetworkParam(Model):
    uuid: Line | None = None
    filter: NetworkFilter | None = None
    filters: NetworkFilter | None = None
    subnet_id: Line | None = None
    subnets: Many[_Subnet] = ()

    @model_validator(mode="after")
    def _selects(self) -> Self:
        if not self.chosen() or (self.filter and self.filters):
            raise ValueError("Give uuid, subnet_id or one filter")
        return self


class SecurityGroupParam(Model):
    uuid: Line | None = None
    name: Line | None = None
    filter: Filter | None = None

    @classmethod
    def expand(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _selects(self) -> Self:
        if not self.chosen():
            raise ValueError("Give uuid, name or filter")
        return self


class _RootVolume(Model):
    disk_size: Annotated[int, Field(ge=0)] = 0
    source_type: Literal["image", "snapshot", "volume"] = "image"
    source_uuid: Line | None = None
    volume_type: Line | None = None
    device_type: Literal["disk"] = "disk"


class MachineValue(_Provider):
    flavor: Line
    image: Line | None = None
    ssh_user_name: User | None = None
    key_name: Line | None = None
    availability_zone: Line | None = None
    networks: Many[NetworkParam] = ()
    floating_ip: Address | None = None
    security_groups: Many[SecurityGroupParam] = ()
    server_metadata: Metadata = Field(default_factory=dict)
    config_drive: bool | None = None
    root_volume: _RootVolume = _RootVolume()
    user_data_secret: _StockUserData | None = None
    trunk: Annotated[bool, _only(False, "It makes no trunk ports")] = False


class _MachineProviderSpec(Model):
    value: MachineValue


class _Versions(Model):
    kubelet: Version | None = None
    control_plane: Version | None = None


class MachineSpec(Model):
    metadata: ObjectMeta = ObjectMeta()
    taints: Many[Taint] = ()
    provider_spec: _MachineProviderSpec
    versions: _Versions = _Versions()


class _Named(_Typed):
    metadata: ObjectMeta

    @model_validator(mode="after")
    def _has_a_name(self) -> Self:
        if not (self.metadata.name or self.metadata.generate_name):
            raise ValueError("Add metadata.name")
        return self


class Machine(_Named):
    kind: Literal["Machine"]
    spec: MachineSpec


class _Template(Model):
    metadata: ObjectMeta = ObjectMeta()
    spec: MachineSpec


class _DeploymentSpec(Model):
    replicas: Annotated[int, Field(ge=0, le=MOST_NODES)] = 1
    selector: Mapping[str, Any] | None = None
    template: _Template


class MachineDeployment(_Named):
    kind: Literal["MachineDeployment", "MachineSet"]
    spec: _DeploymentSpec
