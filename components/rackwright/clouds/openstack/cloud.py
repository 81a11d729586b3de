"""The OpenStack component, which implements the `Cloud` interface with the other modules of this package."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Unpack
from urllib.parse import urlencode, urlsplit

from pulumi import CustomTimeouts, Input, Output, Resource, ResourceOptions
from pulumi_openstack import compute, identity, networking

from rackwright.clouds.base import Balancer, Cloud, EndpointAddress, Firewall, Request, Reservation
from rackwright.clouds.boot import CloudInit, Ignition
from rackwright.clouds.needs import Listener
from rackwright.clouds.offers import Offers
from rackwright.clouds.openstack.network import NodeNetwork
from rackwright.clouds.openstack.octavia import Octavia
from rackwright.clouds.openstack.operator import excluded_address
from rackwright.clouds.openstack.ports import first_ipv4
from rackwright.clouds.openstack.project import Project
from rackwright.clouds.openstack.security_group import SecurityGroup
from rackwright.clouds.openstack.server import Batch, Server
from rackwright.clouds.openstack.settings import OpenStackArgs, OpenStackSettings
from rackwright.config import gather_problems, parse, refuse, report
from rackwright.config.errors import report_if_new
from rackwright.config.types import read_file
from rackwright.model.node_plan import checked_name
from rackwright.remote.login import Login
from rackwright.state.previous import previous_state

_POLICIES = {"soft": "soft-anti-affinity", "hard": "anti-affinity"}
_SECURITY_GROUP = "openstack:networking/secGroup:SecGroup"
_OFF = ("SHUTOFF", "SHELVED", "SHELVED_OFFLOADED", "SOFT_DELETED", "DELETED")


def _timeout(action: str, minutes: int | None) -> str | None:
    """Return a timeout as a Pulumi duration, from the setting or else from Cluster API's variable for it."""
    variable = f"CLUSTER_API_OPENSTACK_INSTANCE_{action}_TIMEOUT"
    if minutes is None and (text := os.environ.get(variable, "").strip()):
        if not (text.isdecimal() and int(text)):
            refuse(variable, f"got {text!r}. Give a whole number of minutes")
        minutes = int(text)
    return f"{minutes}m" if minutes else None


class OpenStack(Cloud):
    """A cloud of servers on one network of an OpenStack project.

    It creates the network and its router, or uses existing ones. Components that are given this cloud create
    their servers, security groups and volumes in the same project.

    `name` must be a valid host name label, and starts the name of everything that is created in OpenStack.
    `opts` holds the usual Pulumi resource options. If it carries an OpenStack provider, that provider's
    credentials are used. The other keyword arguments are the settings in `OpenStackSettings`.
    """

    boots = (CloudInit, Ignition)
    api = "OpenStack"

    network_id: Output[str]
    """The id of the Neutron network that every machine is on."""
    subnet_id: Output[str]
    """The id of the subnet from which the machines get their addresses."""

    def __init__(
        self, name: str, *, opts: ResourceOptions | None = None, **arguments: Unpack[OpenStackArgs]
    ) -> None:
        settings = parse(OpenStackSettings, arguments, checked_name(name))
        self._timeouts = CustomTimeouts(
            create=_timeout("CREATE", settings.create_timeout_minutes),
            delete=_timeout("DELETE", settings.delete_timeout_minutes),
        )
        super().__init__("OpenStack", name, settings.site, opts)
        self._project = Project(name, self, settings)
        self._refuse_second_stack()
        self._network = NodeNetwork(self._project, self)
        self.login = Login(name, settings.ssh, self, generates=True)
        self.network_id = Output.from_input(self._network.primary.network_id)
        self.subnet_id = Output.from_input(self._network.subnet_id)
        self.register_outputs({"network_id": self.network_id, "subnet_id": self.subnet_id})

    def _refuse_second_stack(self) -> None:
        """Refuse a new cloud whose name another stack uses in this project. Lookups go by that name."""
        project = self._project
        if project.stored_ids(_SECURITY_GROUP):
            return
        groups = project.api.find("network", "security-groups", {"description": project.description})
        if groups:
            report(
                self.name,
                f"another stack in this project has this name, and owns the group {groups[0]['name']}. "
                "Choose another name. If that stack is gone, delete what it has left behind",
            )

    def _reserve(self, request: Request) -> list[Reservation]:
        group, name = None, f"{self.name}-{request.name}"
        if policy := _POLICIES.get(request.anti_affinity):
            options = self._project.options(request.parent)
            group = compute.ServerGroup(f"{name}:server-group", name=name, policies=policy, opts=options)
        batch = Batch(self._project, self._network, self.login, self._timeouts, request, group)
        with gather_problems():
            self._network.check_room(len(self._owners))
            servers = [Server(batch, node) for node in request.nodes]
            grows = group and any(each.checks.is_new for each in servers)
            if grows and 0 <= (most := self._project.catalog.most_group_members) < len(servers):
                report(
                    f"{request.name}.anti_affinity",
                    f"a server group may have {most} servers, but there are {len(servers)}. Split them into "
                    "several pools, have the quota server_group_members raised, or set it to none",
                )
        return list(servers)

    def firewall(self, name: str, parent: Resource, members: Sequence[str] | None) -> Firewall:
        """Declare a security group."""
        return SecurityGroup(self._project, self._network, name, parent)

    def node_ranges(self) -> list[Input[str]]:
        """Return the CIDR of the machines' subnet."""
        return [self._network.cidr]

    def shared_address(self, name: str, parent: Resource, address: Input[str] | None) -> EndpointAddress:
        """Reserve a virtual IP address with a port that is attached to no server.

        If there is an external network, the port also gets a floating IP, and `address` names an existing one
        to use. On a provider network, `address` is the port's own address.
        """
        project, network, full_name = self._project, self._network, f"{self.name}-{name}-endpoint"
        fixed = networking.PortFixedIpArgs(
            subnet_id=network.subnet_id, ip_address=None if network.external else address
        )
        port = networking.Port(
            f"{self.name}-{name}:endpoint",
            **project.name_and_tags(full_name),
            network_id=network.primary.network_id,
            fixed_ips=[fixed],
            no_security_groups=True,
            opts=project.options(parent, ignore_changes=["networkId", "fixedIps"]),
        )
        internal = first_ipv4(port)
        if not network.external:
            return EndpointAddress(internal, internal)
        public, floating = network.floating_ip(
            f"{self.name}-{name}:endpoint",
            parent,
            port.id,
            existing=address,
            own_port=lambda: project.lookup.port_id(full_name),
            path=f"{name}.endpoint.address",
        )
        return EndpointAddress(internal, public, [floating])

    def balancer(
        self,
        name: str,
        parent: Resource,
        listeners: Sequence[Listener],
        allow_from: Sequence[Input[str]],
        address: Input[str] | None,
        provider: str | None,
    ) -> Balancer:
        """Declare an Octavia load balancer for these listeners. `provider` names the Octavia provider."""
        return Octavia(self._project, self._network, name, parent, listeners, allow_from, address, provider)

    def offers(self) -> Offers:
        """Return Octavia's providers, and the availability zones of Nova and Cinder."""
        return self._project.catalog.offers

    def hairpin_sources(self, *, is_needed: bool) -> list[Input[str]]:
        """Return the router's public address, which is the source of a machine's calls of a floating IP."""
        gateway = self._network.gateway
        return [gateway] if gateway is not None and (is_needed or not self._project.is_from_0_2) else []

    def check_reachable(self, group: str, allow_from: Sequence[Input[str]]) -> None:
        """Refuse a new group that this machine could not log in to, and warn about one that runs."""
        cidrs = [each for each in allow_from if isinstance(each, str)]
        keystone = urlsplit(self._project.api.config.auth.get("auth_url", "")).hostname
        if keystone and 0 < len(cidrs) == len(allow_from) and (address := excluded_address(cidrs, keystone)):
            report_if_new(
                not previous_state().has(_SECURITY_GROUP, f"{self.name}-{group}:firewall"),
                f"{group}.allow_from",
                f"it leaves out this machine's address, {address}, so no step could log in from here. Add it",
            )

    def is_off(self, machine_id: str) -> bool:
        """Return whether Nova says that the server is stopped or deleted, and has no task in progress."""
        server = self._project.api.server(machine_id) if machine_id else None
        if server is None:
            return False
        if not server:
            return self._sees_own_project()
        return server.get("status") in _OFF and not server.get("OS-EXT-STS:task_state")

    def _sees_own_project(self) -> bool:
        """Return whether the current credentials can see a security group that this stack created.

        With the credentials of another project or region, Nova would report every server as missing.
        """
        path = "/security-groups?" + urlencode({"description": self._project.description})
        groups = (self._project.api.read("network", path) or {}).get("security_groups", [])
        own = self._project.stored_ids(_SECURITY_GROUP)
        return any(group["id"] in own for group in groups)

    def api_login(self) -> Mapping[str, str]:
        """Return the operator's own credentials and region, under the keys that clouds.yaml uses."""
        config = self._project.api.config
        return {key: str(value) for key, value in config.auth.items() if value} | {
            "region": config.get_region_name() or ""
        }

    def _credential(self, name: str, parent: Resource) -> identity.ApplicationCredential:
        project = self._project
        is_new = not previous_state().has(
            "openstack:identity/applicationCredential:ApplicationCredential", name
        )
        if is_new and project.api.is_restricted:
            report(
                f"{self.name}.application_credential",
                "you log in with a restricted application credential, which may not create one for the "
                "cluster. Create one yourself and give its id and secret here, or log in with a password",
            )
        return identity.ApplicationCredential(
            name, description=project.description, opts=project.options(parent)
        )

    def api_access(self, name: str, parent: Resource) -> Mapping[str, Output[str]]:
        """Return what software in a cluster needs to use OpenStack: a credential, TLS settings and ids.

        This declares an application credential, unless the setting `application_credential` gives one.
        """
        config, external = self._project.api.config, self._network.external
        generation = self._project.settings.credential_generation
        suffix = f"-{generation}" if generation > 1 else ""
        credential = self._project.settings.application_credential or self._credential(
            f"{self.name}-{name}{suffix}", parent
        )
        verify, _ = config.get_requests_verify_args()
        values: dict[str, Input[str]] = {
            "auth_url": config.auth["auth_url"],
            "region": config.get_region_name() or "",
            "credential_id": credential.id,
            "credential_secret": Output.secret(credential.secret),
            "ca_certificates": read_file(Path(verify)) if isinstance(verify, str) else "",
            "insecure": "" if verify else "true",
            "subnet_id": self.subnet_id,
            "external_network_id": external["id"] if external else "",
        }
        return {key: Output.from_input(value) for key, value in values.items()}
