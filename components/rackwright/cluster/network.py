"""The ways into a cluster and between its nodes: the SSH route, the firewalls and the endpoint."""

from collections.abc import Sequence
from dataclasses import replace

import pulumi
from pulumi import Input, Resource

from rackwright.clouds.base import Firewall, Peer, Rule
from rackwright.clouds.needs import NODE_NETWORK, Flow
from rackwright.cluster.endpoints.base import Endpoint, EndpointSpec
from rackwright.cluster.endpoints.delegated import NoEndpoint
from rackwright.cluster.endpoints.kinds import declare_endpoint
from rackwright.cluster.spec import ClusterSpec
from rackwright.model.node_plan import plan_nodes
from rackwright.model.traffic import BASTION, CONTROL, WORKERS
from rackwright.nodes.bastion_host import route_through
from rackwright.nodes.group import resolve_rules
from rackwright.nodes.membership import MemberSettings
from rackwright.state.previous import gets_new_default, previous_state


class ClusterNetwork:
    """Declares a firewall for each role and the endpoint, with the rules that the distribution needs."""

    def __init__(self, spec: ClusterSpec) -> None:
        self._spec = spec
        cloud, component = spec.cloud, spec.component
        self.route = route_through(spec.jump, cloud, spec.allow_from)
        if spec.jump is None:
            cloud.check_reachable(spec.name, spec.allow_from)
        self.firewalls = {
            role: cloud.firewall(name, component, [node.name for node in plan_nodes(name, settings)])
            for role, (name, settings) in spec.control_plane_groups.items()
        }
        self.firewalls[WORKERS] = cloud.firewall(f"{spec.name}-workers", component, None)
        self.listeners = list(spec.needs.listeners)
        if spec.endpoint.port and self.listeners:
            self.listeners[0] = replace(self.listeners[0], port=spec.endpoint.port)
        self.has_endpoint = bool(self.listeners)
        self.endpoint = self._declare_endpoint()

        self._flows = self._allowed_flows()
        for role, firewall in self.firewalls.items():
            firewall.allow_ssh(self.route.peers, component, is_entry=False)
            users_rules = self._users_rules(spec.name, spec.settings) if role == CONTROL else []
            rules = [*self._distribution_rules(role), *self.endpoint.rules(role), *users_rules]
            firewall.allow(spec.name, rules, component)

    def pool_firewalls(self, name: str, component: Resource, settings: MemberSettings) -> list[Firewall]:
        """Return the firewall that all workers share, and declare another if the pool has its own rules."""
        firewalls = [self.firewalls[WORKERS]]
        if rules := self._users_rules(name, settings):
            own = self._spec.cloud.firewall(f"{name}-pool", component, None)
            own.allow(name, rules, component)
            firewalls.append(own)
        return firewalls

    def fixed_settings(self) -> dict[str, Input[str]]:
        """Return, by path, the endpoint's settings that cannot change once the cluster exists."""
        if not self.has_endpoint:
            return {}
        path, settings = f"{self._spec.name}.endpoint", self._spec.endpoint
        fixed: dict[str, Input[str]] = {
            f"{path}.kind": settings.kind,
            path: self.endpoint.address.internal,
            f"{path}.port": str(self.listeners[0].port),
        }
        if settings.address is not None:
            fixed[f"{path}.address"] = settings.address
        return fixed

    def _declare_endpoint(self) -> Endpoint:
        spec = self._spec
        endpoint = EndpointSpec(
            name=spec.name,
            parent=spec.component,
            cloud=spec.cloud,
            settings=spec.endpoint,
            listeners=self.listeners,
            allow_from=[*spec.allow_from, *spec.cloud.hairpin_sources(is_needed=bool(spec.needs.domain))],
            firewalls=self.firewalls,
        )
        if not self.has_endpoint:
            for unused in spec.settings.chosen("endpoint", "dns_name"):
                pulumi.log.warn(
                    f"{spec.name}.{unused} is not used: the cluster serves no API.", spec.component
                )
            return NoEndpoint(endpoint)
        return declare_endpoint(endpoint, spec.bastion)

    def _allowed_flows(self) -> list[Flow]:
        """Return the distribution's flows, without the defaults that this cluster was created without."""
        spec = self._spec
        is_new = not previous_state().steps(f"{spec.full_name}:")
        names = {flow.default_name for flow in spec.needs.flows if flow.default_name}
        has = {
            name: gets_new_default(f"{spec.full_name}:{name}", spec.component, is_new=is_new)
            for name in names
        }
        return [flow for flow in spec.needs.flows if not flow.default_name or has[flow.default_name]]

    def _distribution_rules(self, role: str) -> list[Rule]:
        """Return the firewall rules for the traffic that the distribution sends to nodes of this role."""

        def peers(source: str) -> Sequence[Peer]:
            if source == NODE_NETWORK:
                return self._spec.cloud.node_ranges()
            return [self.firewalls.get(source, source)]

        return [
            Rule(flow.traffic, peer)
            for flow in self._flows
            if role in flow.targets
            for source in flow.sources
            for peer in peers(source)
        ]

    def _users_rules(self, path: str, settings: MemberSettings) -> list[Rule]:
        """Return the firewall rules of a `rules` setting, with the roles that they name resolved."""
        roles: dict[str, Sequence[Peer]] = {role: [self.firewalls[role]] for role in (CONTROL, WORKERS)}
        if self._spec.jump:
            roles[BASTION] = self.route.peers
        return resolve_rules(path, settings.rules, roles)
