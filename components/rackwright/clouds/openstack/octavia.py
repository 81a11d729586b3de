"""Declares an Octavia load balancer for a cluster's endpoint."""

from collections.abc import Sequence

import pulumi
from pulumi import Input, Resource
from pulumi_openstack import loadbalancer

from rackwright.clouds.base import Balancer, EndpointAddress, Machine, Peer
from rackwright.clouds.needs import Listener
from rackwright.clouds.offers import OVN
from rackwright.clouds.openstack.network import NodeNetwork
from rackwright.clouds.openstack.project import Project
from rackwright.config import report
from rackwright.model.outputs import now_or_later
from rackwright.state.previous import previous_state

_IDLE_MILLISECONDS = 4 * 3600 * 1000  # Kubernetes watches stay open and silent for a long time.


def _distinct(cidrs: list[str]) -> list[str]:
    return list(dict.fromkeys(cidrs))


def _provider(project: Project, resource_name: str, typed: str | None, path: str) -> tuple[str | None, bool]:
    """Return the provider to ask for, or None for Octavia's default, and whether ovn is in use."""
    if stored := previous_state().outputs("openstack:loadbalancer/loadBalancer:LoadBalancer", resource_name):
        actual = stored.get("loadbalancerProvider") or typed or ""
        if typed and actual.lower() != typed.lower():
            pulumi.log.warn(f"{path}.provider has changed. The load balancer keeps its provider, {actual}.")
        return typed, actual == OVN
    offers = project.catalog.offers
    provider = typed and offers.provider_named(typed)
    if offers.has_balancers is False:
        report(path, "this cloud has no Octavia. Use the kind floating-ip, bastion or external")
    elif provider and not offers.may_have_provider(provider):
        report(f"{path}.provider", offers.no_such_provider(provider))
    # Octavia does not say which provider is its default, and ovn takes other settings than the rest.
    if not provider and OVN in offers.providers:
        provider = offers.best_provider
    return provider, provider == OVN


class Octavia(Balancer):
    """An Octavia load balancer, with a pool and a health monitor for each listener.

    The `ovn` provider does not filter clients, and passes their source addresses through. With that provider,
    the members' security groups do the filtering.
    """

    def __init__(
        self,
        project: Project,
        network: NodeNetwork,
        name: str,
        parent: Resource,
        listeners: Sequence[Listener],
        allow_from: Sequence[Input[str]],
        address: Input[str] | None,
        provider: str | None,
    ) -> None:
        self._project, self._network, self._allow_from = project, network, allow_from
        self._name = f"{project.name}-{name}"
        provider, self._ovn = _provider(project, f"{self._name}:balancer", provider, f"{name}.endpoint")
        self._balancer = loadbalancer.LoadBalancer(
            f"{self._name}:balancer",
            **project.name_and_tags(self._name),
            vip_subnet_id=network.subnet_id,
            vip_address=None if network.external else address,
            loadbalancer_provider=provider,
            opts=project.options(parent, ignore_changes=["vipSubnetId", "loadbalancerProvider"]),
        )
        self._pools = {listener.name: self._listen(listener, parent) for listener in listeners}
        ready: list[Resource] = [monitor for _, monitor in self._pools.values()]
        public = self._balancer.vip_address
        if network.external:
            public, floating = network.floating_ip(
                f"{self._name}:balancer",
                parent,
                self._balancer.vip_port_id,
                existing=address,
                own_port=lambda: project.lookup.balancer_port_id(self._name),
                path=f"{name}.endpoint.address",
            )
            ready.append(floating)
        self.address = EndpointAddress(self._balancer.vip_address, public, ready)

    def _clients(self, listener: Listener) -> list[Input[str]]:
        """Return the CIDRs that may connect to a listener."""
        return list(dict.fromkeys([self._network.cidr, *(self._allow_from if listener.public else ())]))

    def _listen(self, listener: Listener, parent: Resource) -> tuple[loadbalancer.Pool, Resource]:
        """Declare a listener with its pool and health monitor, and return the pool and the monitor."""
        project, name = self._project, f"{self._name}-{listener.name}"
        idle = None if self._ovn else _IDLE_MILLISECONDS
        front = loadbalancer.Listener(
            f"{name}:listener",
            **project.name_and_tags(name),
            loadbalancer_id=self._balancer.id,
            protocol="TCP",
            protocol_port=listener.port,
            allowed_cidrs=None if self._ovn else now_or_later(self._clients(listener), _distinct),
            timeout_client_data=idle,
            timeout_member_data=idle,
            opts=project.options(parent),
        )
        pool = loadbalancer.Pool(
            f"{name}:pool",
            **project.name_and_tags(name),
            listener_id=front.id,
            protocol="TCP",
            lb_method="SOURCE_IP_PORT" if self._ovn else "LEAST_CONNECTIONS",
            opts=project.options(parent),
        )
        path = None if self._ovn else listener.health_path
        return pool, loadbalancer.Monitor(
            f"{name}:monitor",
            name=name,
            pool_id=pool.id,
            type="HTTPS" if path else "TCP",
            url_path=path,
            delay=3,
            timeout=3,
            max_retries=1,
            max_retries_down=3,
            opts=project.options(parent),
        )

    def sources(self, listener: Listener) -> list[Peer]:
        return [*self._clients(listener)] if self._ovn else [self._network.cidr]

    def add_backends(
        self, listener: Listener, machines: Sequence[Machine], parent: Resource
    ) -> list[Resource]:
        return [
            loadbalancer.Member(
                f"{machine.resource_name}:member:{listener.name}",
                name=machine.resource_name,
                pool_id=self._pools[listener.name][0].id,
                address=machine.address,
                protocol_port=listener.backend_port,
                subnet_id=self._network.subnet_id,
                tags=self._project.tags(),
                opts=self._project.options(parent, ignore_changes=["subnetId"]),
            )
            for machine in machines
        ]
