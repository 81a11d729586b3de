"""An address that keepalived keeps on a healthy control node."""

from collections.abc import Sequence
from typing import Any

from pulumi import Input, Output, Resource, ResourceOptions

from rackwright.clouds.base import Rule
from rackwright.config import refuse
from rackwright.endpoints.base import Commission, Endpoint
from rackwright.group import Group
from rackwright.remote import Script, Step
from rackwright.site import PACKAGES
from rackwright.traffic import CONTROL, Traffic

VRRP = Traffic("112")


class FloatingAddress(Endpoint):
    def __init__(self, commission: Commission) -> None:
        super().__init__(commission)
        for listener in commission.listeners:
            if tuple(listener.roles) != (CONTROL,):
                refuse(
                    f"{commission.name}.endpoint",
                    f"a floating IP leads to one control node, but {listener.name} must reach "
                    f"{' and '.join(listener.roles)}. Use octavia or bastion",
                )
        self.frontage = commission.cloud.shared_address(
            commission.name, commission.parent, commission.settings.address
        )

    def address_pairs(self, role: str) -> list[Input[str]]:
        return [self.frontage.internal] if role == CONTROL else []

    def rules(self, role: str) -> list[Rule]:
        own = [Rule(VRRP, self._commission.firewalls[CONTROL])] if role == CONTROL else []
        return super().rules(role) + own

    def serve(self, group: Group) -> list[Resource]:
        if group.role != CONTROL:
            return []
        if not group.hosts:
            refuse(
                f"{self._commission.name}.endpoint",
                "a floating IP needs SSH on the control nodes. Use octavia or bastion",
            )
        api = self._commission.listeners[0]
        everyone: Output[Sequence[Any]] = Output.all(*(machine.address for machine in group.machines)).apply(
            sorted
        )
        self.on_node = {
            machine.name: Step(
                f"{machine.resource_name}:keepalived",
                group.hosts[machine.name],
                Script.packaged(
                    PACKAGES,
                    "endpoints/keepalived.sh",
                    settings=[self.frontage.internal, everyone],
                    SHARED=self.frontage.internal,
                    OWN=machine.address,
                    EVERYONE=everyone,
                    PORT=api.backend_port,
                    HEALTH_PATH=api.health_path or "",
                ),
                opts=ResourceOptions(parent=group.component),
            )
            for machine in group.machines
        }
        return list(self.on_node.values())
