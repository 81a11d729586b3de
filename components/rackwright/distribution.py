"""What every distribution offers. A distribution knows no cloud.

It is asked in phases: `needs`; `boot_data`, once addresses are reserved; `form`; then `add_pool`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pulumi import Input, Output, Resource

from rackwright.clouds.base import Frontage
from rackwright.clouds.boot import BootData, CloudInit
from rackwright.group import Group
from rackwright.needs import Listener, Needs
from rackwright.site import Site


@dataclass(frozen=True, kw_only=True)
class Cluster:
    name: str
    """Unique in the program."""
    component: Resource
    path: str
    site: Site
    endpoint: Frontage
    listeners: Sequence[Listener]
    addresses: Mapping[str, Input[str]]
    """Of the control nodes and those of extra roles, by name."""
    cloud_api: Mapping[str, Output[str]]


class Formed(ABC):
    """A cluster whose control plane is declared."""

    founded: Resource
    """Once this exists, the cluster does."""
    fixed: Mapping[str, Input[str]]
    """The settings, by path, that cannot change after that."""
    kubeconfig: Output[str] | None = None

    @abstractmethod
    def add_pool(self, pool: Group) -> None: ...


class Distribution(ABC):
    """Settings and behaviour, with no state: one instance may serve several clusters."""

    @abstractmethod
    def needs(self) -> Needs: ...

    def boot_data(self, cluster: Cluster, role: str, node: str, address: Input[str]) -> BootData:
        return CloudInit()

    @abstractmethod
    def form(self, cluster: Cluster, groups: Mapping[str, Group]) -> Formed:
        """`groups` holds the control nodes and each extra role."""
