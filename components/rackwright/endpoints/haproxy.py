"""HAProxy on the bastion."""

from pulumi import Output, Resource, ResourceOptions

from rackwright.bastion import Bastion
from rackwright.clouds.base import Frontage, Peer, Rule
from rackwright.endpoints.base import Commission, Endpoint
from rackwright.group import Group
from rackwright.needs import Listener
from rackwright.remote import Script, Step
from rackwright.site import PACKAGES
from rackwright.traffic import tcp


def _head(listener: Listener) -> str:
    check = " check-ssl verify none" if listener.health_path else ""
    lines = [
        f"listen port-{listener.port}",
        f"bind :{listener.port}",
        *([f"option httpchk GET {listener.health_path}"] if listener.health_path else []),
        f"default-server check{check} inter 1s fall 3 rise 1 on-marked-down shutdown-sessions",
    ]
    return "\n  ".join(lines)


class BastionBalancer(Endpoint):
    def __init__(self, commission: Commission, bastion: Bastion) -> None:
        super().__init__(commission)
        self._bastion = bastion
        for listener in commission.listeners:
            bastion.claim_port(listener.port, commission.name)
        rules = [
            Rule(tcp(each.port), peer) for each in commission.listeners for peer in commission.clients(each)
        ]
        opened = bastion.firewall.allow(commission.name, rules, commission.parent)
        self.frontage = Frontage(bastion.private_address, bastion.address, opened)

    def sources(self, listener: Listener) -> list[Peer]:
        return [self._bastion.firewall]

    def serve(self, group: Group) -> list[Resource]:
        listeners = self._listeners_of(group.role)
        if not listeners:
            return []
        servers = [
            Output.concat(
                "",
                *(
                    Output.format("  server {} {}:{}\n", m.name, m.address, each.backend_port)
                    for m in group.machines
                ),
            )
            for each in listeners
        ]
        script = Script.packaged(
            PACKAGES,
            "endpoints/haproxy.sh",
            settings=[[each.port for each in listeners], servers],
            CLUSTER=self._commission.name,
            SHARE=group.name,
            PORTS=[str(each.port) for each in listeners],
            HEADS=[_head(each) for each in listeners],
            SERVERS=servers,
        )
        name = f"{self._commission.cloud.name}-{group.name}:haproxy"
        return [Step(name, self._bastion.host, script, opts=ResourceOptions(parent=group.component))]
