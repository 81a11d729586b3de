"""The lab's first process. It is PID 1 of the lab's namespaces, so the whole lab ends when it does."""

import threading
import uuid
from collections import defaultdict
from ipaddress import IPv4Address, IPv4Interface, IPv4Network, ip_address
from typing import Any

from rackwright_lab import addresses, control, systems
from rackwright_lab.build.catalogue import Catalogue
from rackwright_lab.cloud import control_plane
from rackwright_lab.cloud.administrator import Administrator
from rackwright_lab.cloud.agent import Agent
from rackwright_lab.dns import zones
from rackwright_lab.errors import LabError
from rackwright_lab.hosts.fleet import Fleet
from rackwright_lab.hosts.host import Blueprint
from rackwright_lab.network.fabric import Fabric
from rackwright_lab.network.model import Port
from rackwright_lab.network.namespace import ip
from rackwright_lab.profiles import DEFAULT, PROFILES
from rackwright_lab.requirements import Requirements
from rackwright_lab.site import mirror, services

METAL_DISK_GB = 20


class Site:
    """The state of the running lab: its network, its hosts and, once it is asked for, OpenStack."""

    _agent: Agent
    _profile: str

    def __init__(self) -> None:
        services.start()
        self._operator = addresses.OPERATOR
        self._fabric = Fabric()
        self._fabric.route("metal", addresses.METAL, self._operator)
        free = iter(list(addresses.METAL.network.hosts())[9:199])
        self._metal_addresses = defaultdict[str, IPv4Address](lambda: next(free))
        self._administrator: Administrator | None = None
        self.catalogue = Catalogue()
        self._providing = threading.Lock()
        self.fleet = Fleet(self._fabric)

    def provide(self, requirements: Requirements) -> None:
        """Create whatever `requirements` lists and the lab lacks, starting OpenStack on first use."""
        with self._providing:
            self.catalogue = self.catalogue.plus(requirements)
            mirror.serve(self.catalogue.artifacts())
            self._operate_from(requirements.operator_cidrs)
            for service, domain in requirements.dns_zones:
                zones.add(service, domain)
            if not requirements.openstack:
                return
            if not self._administrator:
                self._profile = requirements.profile or DEFAULT
                control_plane.start(PROFILES[self._profile])
                self._agent = Agent(self._fabric, lambda: self._operator)
                self._administrator = Administrator(PROFILES[self._profile])
            if requirements.profile not in (None, self._profile):
                raise LabError(
                    f"The lab is running as the cloud {self._profile}, not {requirements.profile}."
                )
            self._administrator.add_clouds(requirements.clouds)
            self._administrator.add_projects(requirements.projects)
            self._administrator.add_flavors(requirements.flavors)
            self._administrator.add_images(requirements.images)
            self._administrator.add_zones(requirements.zones)
            if requirements.external_network:
                self._administrator.name_external_network(requirements.external_network)

    def _operate_from(self, ranges: tuple[IPv4Network, ...]) -> None:
        """Move the source address of the lab's commands into the first CIDR, unless one of them has it."""
        if ranges and not any(ip_address(self._operator) in allowed for allowed in ranges):
            self._operator = str(next(iter(ranges[0].hosts())))
            ip(f"address replace {self._operator}/32 dev lo")
            self._fabric.reroute(self._operator)

    def create_server(
        self, server_id: str, port_ids: list[str], os_version: str | None, **blueprint: Any
    ) -> None:
        """Boot the host for a Nova server. `os_version` is that property of its image."""
        if os_version in systems.SYSTEMS and systems.SYSTEMS[os_version] in self.catalogue.systems:
            blueprint["system"] = systems.SYSTEMS[os_version]
        if not PROFILES[self._profile].resolves_by_default:
            # Neutron then offers its own dnsmasq, which forwards nothing. The gateway stands in for that.
            first = self._agent.port(port_ids[0])
            blueprint["resolvers"] = first.resolvers or (first.gateway,)
        self.fleet.create(Blueprint(server_id, ports=lambda: map(self._agent.port, port_ids), **blueprint))

    def add_host(self, name: str, user_data: bytes, image: str = "") -> str:
        """Boot a host outside OpenStack and return its address. A name always gets the same address."""
        if any(host["name"] == name for host in self.fleet.describe()):
            raise LabError(f"There is a host named {name} already.")
        address = self._metal_addresses[name]
        port = Port(
            id=name,
            network="metal",
            mac="02:01:" + address.packed.hex(":"),
            addresses=(IPv4Interface((address, addresses.METAL.network.prefixlen)),),
            gateway=str(addresses.METAL.ip),
        )
        metadata = {"local-hostname": name}
        system = systems.of_image(image)
        self.fleet.create(
            Blueprint(
                str(uuid.uuid4()), name, metadata, user_data, METAL_DISK_GB, lambda: [port], system=system
            )
        )
        return str(address)


def main() -> None:
    site = Site()
    fleet = site.fleet
    control.serve(
        {
            "provide": site.provide,
            "catalogue": lambda: site.catalogue,
            "create_server": site.create_server,
            "delete_server": fleet.delete,
            "add_host": site.add_host,
            "remove_host": lambda name: fleet.delete(fleet.find(name).blueprint.id),
            "hosts": fleet.describe,
            "host_pid": lambda name: fleet.find(name).pid(),
            "start_host": lambda name: fleet.find(name).start(),
            "stop_host": lambda name: fleet.find(name).stop(),
            "kill_host": lambda name: fleet.find(name).kill(),
            "attach_volume": lambda name, **volume: fleet.find(name).disks.attach(**volume),
            "detach_volume": lambda name, volume_id: fleet.find(name).disks.detach(volume_id),
        }
    )


if __name__ == "__main__":
    main()
