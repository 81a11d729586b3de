"""Typed views of the responses of Docker's API.

Each `parse` raises KeyError or TypeError if a field that Docker always sends is missing, so that a response
of another shape is never read as an empty one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

Json = dict[str, Any]

NODE_LABEL = "rackwright.node"
GROUP_LABEL = "rackwright.group"
MACHINE_LABEL = "rackwright.machine"
ADDRESS_LABEL = "rackwright.address"
DEPARTING_LABEL = "rackwright.departing"
TAKEN_DOWN_LABEL = "rackwright.before-update"
"""Marks a node that a step has taken out of service, and holds the availability that it had."""
CONTAINER_LABEL = "rackwright.container"
CLUSTER_LABEL = "rackwright.cluster"
MTU_OPTION = "com.docker.network.driver.mtu"
STACK_LABEL = "com.docker.stack.namespace"


@dataclass(frozen=True, kw_only=True)
class Daemon:
    """One host's swarm membership, as its own Docker daemon reports it."""

    state: str
    """One of inactive, pending, active, error and locked."""
    node_id: str = ""
    acts_as_manager: bool = False
    swarm_id: str = ""
    """The swarm's id, which only a manager with a quorum knows. It is empty on other hosts."""
    time: str = ""
    """The host's clock, in the form of RFC 3339."""

    @classmethod
    def parse(cls, info: Json) -> Self:
        swarm = info["Swarm"]
        return cls(
            state=swarm["LocalNodeState"],
            node_id=swarm["NodeID"],
            acts_as_manager=swarm["ControlAvailable"],
            swarm_id=(swarm.get("Cluster") or {}).get("ID", ""),
            time=info["SystemTime"],
        )


@dataclass(frozen=True, kw_only=True)
class SwarmDetails:
    """The swarm's own settings."""

    id: str
    version: int
    spec: Json
    data_path_port: int
    address_pools: tuple[str, ...]
    root_ca: str
    worker_token: str = field(repr=False)

    @classmethod
    def parse(cls, swarm: Json) -> Self:
        return cls(
            id=swarm["ID"],
            version=swarm["Version"]["Index"],
            spec=swarm["Spec"],
            data_path_port=swarm.get("DataPathPort") or 4789,
            address_pools=tuple(swarm.get("DefaultAddrPool") or ["10.0.0.0/8"]),
            root_ca=swarm["TLSInfo"]["TrustRoot"],
            worker_token=swarm["JoinTokens"]["Worker"],
        )

    def was_founded_by(self, cluster: str) -> bool:
        """Whether the swarm's label shows that it was bootstrapped for this cluster, and not adopted."""
        return bool((self.spec.get("Labels") or {}).get(CLUSTER_LABEL) == cluster)


@dataclass(frozen=True, kw_only=True)
class Node:
    """A node of the swarm, as the managers see it."""

    id: str
    version: int = 0
    hostname: str = ""
    role: str = "worker"
    """The desired role. Whatever this says, the node has a vote for as long as it has a `manager_address`."""
    availability: str = "active"
    labels: Mapping[str, str] = field(default_factory=dict)
    state: str = "ready"
    address: str = ""
    manager_address: str | None = None
    is_reachable: bool = False
    """Whether the leader reaches it as a manager."""
    spec_name: str = ""

    @classmethod
    def parse(cls, node: Json) -> Self:
        spec, manager = node["Spec"], node.get("ManagerStatus")
        return cls(
            id=node["ID"],
            version=node["Version"]["Index"],
            hostname=(node.get("Description") or {}).get("Hostname", ""),
            role=spec["Role"],
            availability=spec["Availability"],
            labels=spec.get("Labels") or {},
            state=node["Status"]["State"],
            address=node["Status"].get("Addr", ""),
            manager_address=None if manager is None else manager.get("Addr", ""),
            is_reachable=manager is not None and manager.get("Reachability") == "reachable",
            spec_name=spec.get("Name", ""),
        )

    @property
    def spec(self) -> Json:
        """The request body that updates the node to these values."""
        labels = dict(self.labels)
        return {
            "Name": self.spec_name,
            "Role": self.role,
            "Availability": self.availability,
            "Labels": labels,
        }

    @property
    def name(self) -> str:
        return self.labels.get(NODE_LABEL) or self.hostname or self.id

    @property
    def is_ready(self) -> bool:
        return self.state == "ready"

    @property
    def has_vote(self) -> bool:
        return self.manager_address is not None

    @property
    def is_manager(self) -> bool:
        """Whether it is a manager, including while it is being promoted or demoted."""
        return self.has_vote or self.role == "manager"

    @property
    def is_departing(self) -> bool:
        """Whether it has left the config, and its removal is still to come."""
        return DEPARTING_LABEL in self.labels


@dataclass(frozen=True)
class Attachment:
    """A task's connection to one network, with its addresses there."""

    network_id: str
    network_name: str
    addresses: tuple[str, ...]

    @classmethod
    def parse(cls, attachment: Json) -> Self:
        network = attachment["Network"]
        addresses = tuple(each.partition("/")[0] for each in attachment.get("Addresses") or [])
        return cls(network["ID"], network["Spec"].get("Name", ""), addresses)


@dataclass(frozen=True, kw_only=True)
class Task:
    """One container of a service. A standalone container also has a task if it is on an overlay network."""

    id: str
    service_id: str = ""
    node_id: str = ""
    slot: int | None = None
    """The replica's number. It is None for a task of a global service."""
    state: str = "running"
    desired_state: str = "running"
    error: str = ""
    created: str = ""
    container: Json = field(default_factory=dict)
    restart_condition: str = "any"
    attachments: tuple[Attachment, ...] = ()

    @classmethod
    def parse(cls, task: Json) -> Self:
        spec = task["Spec"]
        return cls(
            id=task["ID"],
            service_id=task.get("ServiceID", ""),
            node_id=task.get("NodeID", ""),
            slot=task.get("Slot") or None,
            state=task["Status"]["State"],
            desired_state=task["DesiredState"],
            error=task["Status"].get("Err", "").replace("\n", " "),
            created=task["CreatedAt"],
            container=spec.get("ContainerSpec") or {},
            restart_condition=(spec.get("RestartPolicy") or {}).get("Condition", "any"),
            attachments=tuple(map(Attachment.parse, task.get("NetworksAttachments") or [])),
        )

    @property
    def is_up(self) -> bool:
        """Whether it is running and is meant to keep running."""
        return self.state == self.desired_state == "running"

    @property
    def addresses(self) -> list[str]:
        return [address for each in self.attachments for address in each.addresses]


@dataclass(frozen=True, kw_only=True)
class Service:
    """A service of the swarm. `replicas` is None unless its mode has a number of replicas."""

    id: str
    name: str
    mode: str = "Replicated"
    """Replicated, Global, ReplicatedJob or GlobalJob."""
    replicas: int | None = None
    container: Json = field(default_factory=dict)
    update_state: str = "completed"
    network_ids: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, service: Json) -> Self:
        spec = service["Spec"]
        template = spec["TaskTemplate"]
        (mode,) = spec["Mode"]
        targets = [each["Target"] for each in template.get("Networks") or []]
        virtual = [each.get("NetworkID", "") for each in service.get("Endpoint", {}).get("VirtualIPs") or []]
        return cls(
            id=service["ID"],
            name=spec["Name"],
            mode=mode,
            replicas=spec["Mode"][mode].get("Replicas"),
            container=template.get("ContainerSpec") or {},
            update_state=(service.get("UpdateStatus") or {}).get("State", "completed"),
            network_ids=frozenset(targets + virtual),
        )


@dataclass(frozen=True, kw_only=True)
class Network:
    """An overlay that exists, or the request for one."""

    id: str = ""
    name: str
    driver: str = "overlay"
    is_ingress: bool = False
    is_attachable: bool = False
    is_ours: bool = False
    """Whether Rackwright created it."""
    options: Mapping[str, str] = field(default_factory=dict)
    pools: tuple[Mapping[str, str], ...] = ()

    @classmethod
    def parse(cls, network: Json) -> Self:
        return cls(
            id=network.get("Id", ""),
            name=network["Name"],
            driver=network["Driver"],
            is_ingress=bool(network.get("Ingress")),
            is_attachable=bool(network.get("Attachable")),
            is_ours="rackwright.managed" in (network.get("Labels") or {}),
            options=network.get("Options") or {},
            pools=tuple(network["IPAM"].get("Config") or []),
        )

    @property
    def subnets(self) -> list[str]:
        return [pool["Subnet"] for pool in self.pools if pool.get("Subnet")]


@dataclass(frozen=True, kw_only=True)
class Config:
    """A Docker config object. Their names are unique in a swarm, so they serve as locks and leases."""

    id: str
    version: int = 0
    name: str
    labels: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, config: Json) -> Self:
        spec = config["Spec"]
        labels = spec.get("Labels") or {}
        return cls(id=config["ID"], version=config["Version"]["Index"], name=spec["Name"], labels=labels)


@dataclass(frozen=True, kw_only=True)
class Volume:
    """A volume, as the Docker daemon of its host lists it."""

    name: str
    driver: str = "local"
    options: Mapping[str, str] = field(default_factory=dict)
    mountpoint: str

    @classmethod
    def parse(cls, volume: Json) -> Self:
        options = volume.get("Options") or {}
        return cls(
            name=volume["Name"], driver=volume["Driver"], options=options, mountpoint=volume["Mountpoint"]
        )


@dataclass(frozen=True, kw_only=True)
class Container:
    """A container, as the Docker daemon of its host lists it."""

    id: str
    names: tuple[str, ...]
    owner: str
    """The declaration that it was started for. It is empty if Rackwright did not start the container."""

    @classmethod
    def parse(cls, container: Json) -> Self:
        names = tuple(name.removeprefix("/") for name in container["Names"])
        owner = (container.get("Labels") or {}).get(CONTAINER_LABEL, "")
        return cls(id=container["Id"], names=names, owner=owner)
