"""The `floating-ip` endpoint: an address that keepalived keeps on a healthy node."""

from collections.abc import Sequence
from typing import Any

from pulumi import Input, Output, Resource, ResourceOptions

from rackwright.clouds.base import Machine, Rule
from rackwright.cluster.endpoints.base import Endpoint, EndpointSpec
from rackwright.config import refuse
from rackwright.model.traffic import VRRP
from rackwright.nodes.group import Group
from rackwright.remote import Host, OnDeleteStep, Script, Step
from rackwright.remote.meaning import QUIET, Meaning
from rackwright.remote.site import PACKAGES


def share_address(
    name: str,
    parent: Resource,
    shared: Input[str],
    holders: Sequence[tuple[Machine, Host]],
    port: int,
    health_path: str | None = None,
) -> dict[str, Resource]:
    """Set up keepalived to keep the address `shared` on one healthy machine of `holders`.

    A machine is healthy if it accepts connections on `port` or, with `health_path`, if an HTTPS request for
    that path succeeds. Return the steps by machine name. `name` is the suffix of their resource names.
    """
    everyone: Output[Sequence[Any]] = Output.all(*(machine.address for machine, _ in holders)).apply(sorted)
    return {
        machine.name: Step(
            f"{machine.resource_name}:{name}",
            host,
            Script.packaged(
                PACKAGES,
                "cluster/endpoints/scripts/keepalived.sh",
                settings=[shared, everyone],
                SHARED=shared,
                OWN=machine.address,
                EVERYONE=everyone,
                PORT=port,
                HEALTH_PATH=health_path or "",
            ),
            meaning=Meaning(machine.resource_name, again="applies keepalived's settings on {}"),
            opts=ResourceOptions(parent=parent),
        )
        for machine, host in holders
    }


class FloatingAddress(Endpoint):
    """Moves one address between the nodes of one group, so it can serve only listeners that lead to them."""

    def __init__(self, spec: EndpointSpec) -> None:
        super().__init__(spec)
        for listener in spec.listeners:
            if tuple(listener.roles) != (spec.holders,):
                refuse(
                    f"{spec.name}.endpoint",
                    f"a floating IP leads to one control node, but {listener.name} must reach "
                    f"{' and '.join(listener.roles)}. Use octavia or bastion",
                )
        self.address = spec.cloud.shared_address(spec.name, spec.parent, spec.settings.address)

    def address_pairs(self, role: str) -> list[Input[str]]:
        return [self.address.internal] if role == self._spec.holders else []

    def rules(self, role: str) -> list[Rule]:
        own = [Rule(VRRP, self._spec.firewalls[role])] if role == self._spec.holders else []
        return super().rules(role) + own

    def serve(self, group: Group) -> list[Resource]:
        if group.role != self._spec.holders:
            return []
        if not group.hosts or any(machine.is_immutable for machine in group.machines):
            refuse(
                f"{self._spec.name}.endpoint",
                "a floating IP needs keepalived, which these nodes cannot install. Use octavia or bastion",
            )
        first = self._spec.listeners[0]
        holders = [(machine, group.hosts[machine.name]) for machine in group.machines]
        if self._spec.outlived_by:
            self._stop_when_removed(group)
        self.on_node = share_address(
            "keepalived",
            group.component,
            self.address.internal,
            holders,
            first.backend_port,
            first.health_path,
        )
        return list(self.on_node.values())

    def _stop_when_removed(self, group: Group) -> None:
        """Declare for each node the step that stops keepalived there when it no longer holds the address."""
        options = ResourceOptions(parent=group.component, deleted_with=self._spec.outlived_by)
        for machine in group.machines:
            script = Script.packaged("cluster/endpoints/scripts/keepalived-stop.sh", NODE=machine.name)
            host = group.hosts[machine.name]
            OnDeleteStep(
                f"{machine.resource_name}:keepalived:removal",
                host.name,
                [host],
                script,
                meaning=QUIET,
                opts=options,
            )
