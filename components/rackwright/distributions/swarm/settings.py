"""The settings of the Swarm distribution."""

import json
from collections.abc import Mapping
from ipaddress import IPv4Network
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypedDict

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from rackwright.config import Model
from rackwright.config.types import Cidr, Feature, Line, Positive, Text, Url, Word, inline, matching, overlap
from rackwright.distributions.swarm.networks import Ingress, Mtu, Network, NetworkName

_Version = Annotated[
    Text,
    matching(
        r"\d+(\.\d+){0,2}", "Give a version, such as 28 or 28.5.2", lambda v: v.lower().removeprefix("v")
    ),
]


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys = [key for key, _ in pairs]
    for key in keys:
        if keys.count(key) > 1:
            raise ValueError(f"{key} is given twice")
    return dict(pairs)


def _json_mapping(value: Any) -> Any:
    if not isinstance(value := inline(value), str):
        return value
    try:
        return json.loads(value, object_pairs_hook=_once_each) if value.strip() else {}
    except json.JSONDecodeError as error:
        raise ValueError(f"This is not valid JSON in line {error.lineno}: {error.msg}") from None


def _runs_swarm(daemon: dict[str, Any]) -> dict[str, Any]:
    if daemon.get("live-restore"):
        raise ValueError("Leave out live-restore: Docker cannot run a swarm with it")
    if daemon.get("firewall-backend") == "nftables":
        raise ValueError("Leave out firewall-backend: Docker cannot run a swarm with nftables")
    if "hosts" in daemon:
        raise ValueError("Leave out hosts, which Docker's service sets. To open the API, use tls_api")
    return daemon


class TlsApi(Model):
    validity_days: Positive = 365
    """Of the managers' and the client's certificates. An `up` in the last third renews them."""


class SwarmSettings(Model):
    package: Word[Literal["docker-ce", "docker.io"]] = "docker-ce"
    """Docker's own, or Debian's and Ubuntu's. A host that has Docker keeps it."""
    version: _Version | None = None
    """Of docker-ce, for new nodes and for `updates`. By default the newest."""
    repository: Url = "https://download.docker.com/linux"
    """Of Docker's packages."""
    daemon_configuration: Annotated[
        dict[str, Any], BeforeValidator(_json_mapping), AfterValidator(_runs_swarm)
    ] = Field(default_factory=dict)
    """Keys for daemon.json."""
    mtu: Mtu | None = None
    """Of the network between the nodes. By default that of the managers' interfaces."""
    address_pool: Cidr = "10.200.0.0/16"
    """Where networks without a subnet get one."""
    subnet_size: Annotated[int, Field(ge=8, le=29)] = 24
    """Of networks from `address_pool`."""
    data_path_port: Annotated[int, Field(ge=1024, le=49151)] = 4789
    ingress: Ingress = Ingress()
    networks: dict[NetworkName, Network] = Field(default_factory=dict)
    """Attachable overlays, by name."""
    tls_api: Feature[TlsApi] = None
    """Opens the Docker API on 2376."""
    join_timeout_seconds: Positive = 120
    drain_timeout_seconds: Positive = 300
    updates: Line | None = None
    """A new word here, such as a date, has each node update its packages, Docker among them, and reboot."""
    end_adopted_on_destroy: bool = False
    """Whether `destroy` also ends a swarm that it did not found."""

    def ranges(self) -> dict[str, str]:
        """By the setting that gives each."""
        found = {"address_pool": self.address_pool, "ingress.subnet": self.ingress.subnet}
        for name, network in self.networks.items():
            found[f"networks.{name}.subnet"] = network.subnet
            found[f"networks.{name}.dynamic_subnet"] = network.dynamic_subnet
        return {path: subnet for path, subnet in found.items() if subnet}

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        problems = [
            f"{one} ({first}) overlaps {other} ({second}). Move one of them"
            for (one, first), (other, second) in combinations(self.ranges().items(), 2)
            if overlap(first, second)
        ]
        if IPv4Network(self.address_pool).prefixlen >= self.subnet_size:
            problems.append(f"address_pool must be larger than one /{self.subnet_size}. Widen it")
        if self.ingress.name in self.networks:
            problems.append(f"{self.ingress.name} is the ingress network. Give the other one another name")
        if self.version and self.package != "docker-ce":
            problems.append("Leave out version: docker.io comes in the one that the system has")
        if self.data_path_port == 7946:
            problems.append("The nodes' gossip has port 7946. Give data_path_port another")
        if problems:
            raise ValueError(". ".join(problems))
        return self


class SwarmArgs(TypedDict, total=False):
    package: Literal["docker-ce", "docker.io"]
    version: str
    repository: str
    daemon_configuration: str | Path | Mapping[str, Any]
    mtu: int
    address_pool: str
    subnet_size: int
    data_path_port: int
    ingress: Ingress | Mapping[str, Any]
    networks: Mapping[str, str | Network | Mapping[str, Any]]
    tls_api: bool | TlsApi | Mapping[str, Any]
    join_timeout_seconds: int
    drain_timeout_seconds: int
    updates: str
    end_adopted_on_destroy: bool
