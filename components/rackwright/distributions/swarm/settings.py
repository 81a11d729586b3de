"""The settings of the Swarm distribution."""

import json
from collections.abc import Mapping
from ipaddress import IPv4Network
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypedDict

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from rackwright.config import Model
from rackwright.config.files import mapping_or_file
from rackwright.config.types import Cidr, Feature, Line, Positive, Text, Url, Word, inline, matching, overlap
from rackwright.distributions.swarm.networks import Ingress, Mtu, Network, NetworkName

_Version = Annotated[
    Text,
    matching(
        r"\d+(\.\d+){0,2}", "Give a version, such as 28 or 28.5.2", lambda v: v.lower().removeprefix("v")
    ),
]


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Turn a JSON object's pairs into a dict, and refuse a key that occurs twice."""
    keys = [key for key, _ in pairs]
    for key in keys:
        if keys.count(key) > 1:
            raise ValueError(f"{key} is given twice")
    return dict(pairs)


def _json_mapping(value: Any) -> Any:
    if not isinstance(value := inline(value), str):
        return value
    try:
        return json.loads(value, object_pairs_hook=_without_duplicates) if value.strip() else {}
    except json.JSONDecodeError as error:
        raise ValueError(f"This is not valid JSON in line {error.lineno}: {error.msg}") from None


def _runs_swarm(daemon: dict[str, Any]) -> dict[str, Any]:
    """Refuse keys of daemon.json with which Docker cannot start or cannot run a swarm."""
    if daemon.get("live-restore"):
        raise ValueError("Leave out live-restore: Docker cannot run a swarm with it")
    if daemon.get("firewall-backend") == "nftables":
        raise ValueError("Leave out firewall-backend: Docker cannot run a swarm with nftables")
    if "hosts" in daemon:
        raise ValueError("Leave out hosts, which Docker's service sets. To open the API, use tls_api")
    return daemon


class TlsApi(Model):
    """The Docker API over mutual TLS. `true` turns it on with the defaults."""

    validity_days: Positive = 365
    """How long the managers' and the client's certificates are valid, in days. A `pulumi up` in the last
    third of that time renews them.
    """


class SwarmSettings(Model):
    """The settings of `Swarm`."""

    package: Word[Literal["docker-ce", "docker.io"]] = "docker-ce"
    """The package to install: Docker's own `docker-ce`, or `docker.io` from Debian or Ubuntu. A host that
    already has Docker keeps it.
    """
    version: _Version | None = None
    """The version of `docker-ce`, such as `28` or `28.5.2`, for new nodes and for `updates`. The default is
    the newest.
    """
    repository: Url = "https://download.docker.com/linux"
    """The URL of the repository from which `docker-ce` is installed."""
    daemon_configuration: Annotated[
        dict[str, Any], BeforeValidator(_json_mapping), AfterValidator(_runs_swarm)
    ] = Field(default_factory=dict)
    """Keys for Docker's `daemon.json`, as a mapping or JSON text. They override those in the host's own file.
    A change restarts Docker, and is rolled back if Docker refuses it.
    """
    mtu: Mtu | None = None
    """The MTU of the network between the nodes, in bytes. The default is the smallest MTU among the
    interfaces of the initial managers.
    """
    address_pool: Cidr = "10.200.0.0/16"
    """The CIDR from which a network without a `subnet` gets one. It cannot change once the swarm exists."""
    subnet_size: Annotated[int, Field(ge=8, le=29)] = 24
    """The prefix length of the subnets that are taken from `address_pool`. It cannot change once the swarm
    exists.
    """
    data_path_port: Annotated[int, Field(ge=1024, le=49151)] = 4789
    """The UDP port for overlay traffic between nodes. It cannot change once the swarm exists."""
    ingress: Ingress = Ingress()
    """The ingress network, which carries the traffic of the routing mesh."""
    networks: Annotated[dict[NetworkName, Network], BeforeValidator(mapping_or_file)] = Field(
        default_factory=dict
    )
    """Attachable overlay networks, by name. Docker cannot change a network, so an edit deletes it and creates
    it again, provided that nothing uses it.
    """
    tls_api: Feature[TlsApi] = None
    """Opens the Docker API on port 2376 of the control plane's endpoint, with mutual TLS. Give `true` or its
    settings.
    """
    join_timeout_seconds: Positive = 120
    """How long to wait for a node to join, in seconds."""
    drain_timeout_seconds: Positive = 300
    """How long to wait for a node to drain, in seconds."""
    updates: Line | None = None
    """Set this to a value that you have not used before, such as a date, to have each node drained, its
    packages updated and the node rebooted. Docker moves to `version`, or to the newest.
    """
    end_adopted_on_destroy: bool = False
    """Whether `pulumi destroy` also ends an adopted swarm, which is one that ran before the stack managed it.
    """

    def ranges(self) -> dict[str, str]:
        """Return the swarm's CIDRs, each keyed by the path of the setting that gives it."""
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
    """The keyword arguments of `Swarm`. `SwarmSettings` describes them."""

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
