"""The fields of Kubernetes' objects that the controller reads."""

from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from rackwright_controller.kubernetes.names import CONTROL_LABEL, DOWN_ANNOTATION

T = TypeVar("T")


class Fields(BaseModel):
    """The base of these models, which maps snake_case attributes to the API's camelCase fields."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, frozen=True, defer_build=True)


class Items(Fields, Generic[T]):
    """A list of objects, as `kubectl get` prints it."""

    items: list[T]


class Owner(Fields):
    kind: str
    uid: str
    controller: bool = False


class Metadata(Fields):
    name: str
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    labels: dict[str, str] = Field(default_factory=dict)
    annotations: dict[str, str] = Field(default_factory=dict)
    owner_references: tuple[Owner, ...] = ()
    deletion_timestamp: str | None = None


class Object(Fields):
    """Any Kubernetes object, of which only the metadata is read."""

    metadata: Metadata

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def full_name(self) -> str:
        return f"{self.metadata.namespace}/{self.metadata.name}"


class Taint(Fields):
    key: str
    value: str = ""
    effect: str
    time_added: str | None = None


class NodeSpec(Fields):
    unschedulable: bool = False
    taints: tuple[Taint, ...] = ()
    pod_cidr: str = Field("", alias="podCIDR")


class Condition(Fields):
    type: str
    status: str
    message: str = ""


class Address(Fields):
    type: str
    address: str


class NodeInfo(Fields):
    operating_system: str = ""
    container_runtime_version: str = ""
    kubelet_version: str = ""


class NodeStatus(Fields):
    node_info: NodeInfo = NodeInfo()
    conditions: tuple[Condition, ...] = ()
    addresses: tuple[Address, ...] = ()
    volumes_in_use: tuple[str, ...] = ()
    """The attached volumes that the kubelet has mounted, or is about to mount."""


class Node(Object):
    spec: NodeSpec
    status: NodeStatus

    @property
    def readiness(self) -> Condition | None:
        return next((each for each in self.status.conditions if each.type == "Ready"), None)

    @property
    def is_ready(self) -> bool:
        return self.readiness is not None and self.readiness.status == "True"

    @property
    def address(self) -> str:
        return next((each.address for each in self.status.addresses if each.type == "InternalIP"), "")

    @property
    def is_control(self) -> bool:
        return CONTROL_LABEL in self.metadata.labels

    @property
    def is_taken_down(self) -> bool:
        """Whether the node is cordoned, and Rackwright has marked it as taken out of service."""
        return self.spec.unschedulable and DOWN_ANNOTATION in self.metadata.annotations


class Requirement(Fields):
    key: str
    operator: str
    values: tuple[str, ...] = ()


class Term(Fields):
    match_expressions: tuple[Requirement, ...] = ()
    match_fields: tuple[Requirement, ...] = ()


class NodeSelector(Fields):
    node_selector_terms: tuple[Term, ...]


class NodeAffinity(Fields):
    required_during_scheduling_ignored_during_execution: NodeSelector | None = None


class Affinity(Fields):
    node_affinity: NodeAffinity = Field(default_factory=NodeAffinity)


class Toleration(Fields):
    key: str = ""
    operator: str = "Equal"
    value: str = ""
    effect: str = ""


class ClaimSource(Fields):
    claim_name: str


class PodVolume(Fields):
    name: str = ""
    persistent_volume_claim: ClaimSource | None = None
    ephemeral: dict[str, Any] | None = None


class PodSpec(Fields):
    node_name: str = ""
    node_selector: dict[str, str] = Field(default_factory=dict)
    affinity: Affinity = Field(default_factory=Affinity)
    tolerations: tuple[Toleration, ...] = ()
    volumes: tuple[PodVolume, ...] = ()


class Phase(Fields):
    phase: str


class PodStatus(Phase):
    conditions: tuple[Condition, ...] = ()


class Pod(Object):
    spec: PodSpec
    status: PodStatus

    @property
    def is_ready(self) -> bool:
        """Whether the pod is Ready, and is not being deleted."""
        is_ready = any((each.type, each.status) == ("Ready", "True") for each in self.status.conditions)
        return is_ready and not self.metadata.deletion_timestamp

    @property
    def controller(self) -> Owner | None:
        return next((each for each in self.metadata.owner_references if each.controller), None)

    @property
    def has_ended(self) -> bool:
        return self.status.phase in ("Succeeded", "Failed")

    @property
    def must_move(self) -> bool:
        """Whether a drain must move the pod.

        That excludes static pods, those of a DaemonSet, and those that have ended.
        """
        is_tied = self.controller is not None and self.controller.kind in ("DaemonSet", "Node")
        is_static = "kubernetes.io/config.mirror" in self.metadata.annotations
        return not is_tied and not is_static and not self.has_ended

    @property
    def claims(self) -> list[str]:
        """The persistent volume claims that the pod uses, each as `namespace/name`."""
        sources = [each.persistent_volume_claim for each in self.spec.volumes]
        return [f"{self.metadata.namespace}/{each.claim_name}" for each in sources if each]

    @property
    def ephemeral_claims(self) -> list[str]:
        """The claims that Kubernetes creates and deletes with the pod, each as `namespace/name`."""
        return [f"{self.full_name}-{each.name}" for each in self.spec.volumes if each.ephemeral]


class Folder(Fields):
    """A `local`, `hostPath` or `nfs` volume source."""

    path: str


class ClaimReference(Fields):
    namespace: str
    name: str


class VolumeAffinity(Fields):
    required: NodeSelector | None = None


class VolumeSpec(Fields):
    local: Folder | None = None
    host_path: Folder | None = None
    nfs: Folder | None = None
    csi: dict[str, Any] | None = None
    claim_ref: ClaimReference | None = None
    node_affinity: VolumeAffinity = Field(default_factory=VolumeAffinity)
    persistent_volume_reclaim_policy: str = "Retain"


class PersistentVolume(Object):
    spec: VolumeSpec
    status: Phase

    @property
    def claim(self) -> str:
        """The volume's claim as `namespace/name`, or an empty string if it has none."""
        claim = self.spec.claim_ref
        return f"{claim.namespace}/{claim.name}" if claim else ""

    @property
    def name_on_nodes(self) -> str | None:
        """The name under which a node lists the volume in `volumesInUse`, if a CSI driver provides it."""
        csi = self.spec.csi
        return f"kubernetes.io/csi/{csi['driver']}^{csi['volumeHandle']}" if csi else None
