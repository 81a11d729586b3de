"""The `bastion` endpoint: HAProxy on the bastion.

HAProxy's configuration is assembled from fragments, so that each group of nodes can add and remove its own
servers. The scripts call a group's fragment its share.
"""

from collections.abc import Sequence

from pulumi import Output, Resource, ResourceOptions

from rackwright.clouds.base import EndpointAddress, Peer, Rule
from rackwright.clouds.needs import Listener
from rackwright.cluster.endpoints.base import Endpoint, EndpointSpec
from rackwright.cluster.endpoints.keepalived import share_address
from rackwright.config import refuse
from rackwright.model.traffic import WORKERS, tcp
from rackwright.nodes.bastion_host import BastionHost
from rackwright.nodes.group import Group
from rackwright.remote import ClusterStep, OnDeleteStep, Script, Step
from rackwright.remote.meaning import QUIET, runs
from rackwright.remote.site import PACKAGES

_SHARES = "cluster/endpoints/scripts/haproxy-shares.sh"


def _listen_header(listener: Listener) -> str:
    """Return the start of a listener's `listen` section, which the groups' `server` lines follow."""
    check = " check-ssl verify none" if listener.health_path else ""
    when_down = "" if listener.is_graceful else " on-marked-down shutdown-sessions"
    lines = [
        f"listen port-{listener.port}",
        f"bind :{listener.port}",
        *([f"option httpchk GET {listener.health_path}"] if listener.health_path else []),
        f"default-server check{check} inter 1s fall 3 rise 1{when_down}",
    ]
    return "\n  ".join(lines)


class BastionBalancer(Endpoint):
    """Runs HAProxy on the bastion. With a standby, it runs on both, behind their shared address."""

    def __init__(self, spec: EndpointSpec, bastion: BastionHost) -> None:
        super().__init__(spec)
        self._bastion = bastion
        for listener in spec.listeners:
            bastion.claim_port(listener.port, spec.name)
        rules = [
            Rule(tcp(each.port), peer, setting="allow_from")
            for each in spec.listeners
            for peer in spec.clients(each)
        ]
        if bastion.shared:
            # Services on the first bastion reach the API at the shared address, which the standby may hold.
            rules.append(Rule(tcp(spec.listeners[0].port), bastion.firewall))
        advice = "Choose another endpoint.port, or use that service as an external endpoint"
        opened = bastion.open_ports(spec.name, rules, spec.parent, advice)
        if spec.outlived_by:
            bastion.firewall.revoke_with(spec.name, spec.parent, spec.outlived_by)
        self._hosts = [host for _, host in bastion.machines]
        self.address = EndpointAddress(bastion.private_address, bastion.address, opened)
        if (shared := bastion.shared) and spec.outlived_by:
            # The control plane's endpoint has the bastions' only keepalived.
            if not bastion.serves_an_api:
                refuse(
                    f"{spec.name}.endpoint",
                    "with a standby, the control plane's endpoint must be bastion too",
                )
            self.address = EndpointAddress(shared.internal, shared.public, [*opened, *shared.ready])
        elif shared:
            bastion.serves_an_api = True
            name, port = f"keepalived:{spec.name}", spec.listeners[0].port
            holding = share_address(name, spec.parent, shared.internal, bastion.machines, port)
            self.address = EndpointAddress(
                shared.internal, shared.public, [*opened, *shared.ready, *holding.values()]
            )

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
            _SHARES,
            "cluster/endpoints/scripts/haproxy.sh",
            settings=[[each.port for each in listeners], servers],
            CLUSTER=self._spec.name,
            SHARE=group.name,
            PORTS=[str(each.port) for each in listeners],
            HEADS=[_listen_header(each) for each in listeners],
            SERVERS=servers,
        )
        name, options = self._name(group), ResourceOptions(parent=group.component)
        if group.role == WORKERS:
            unless_all_goes = options.merge(
                ResourceOptions(deleted_with=self._spec.outlived_by or self._spec.parent)
            )
            OnDeleteStep(
                f"{name}:removal",
                group.name,
                self._hosts,
                self._removal(group),
                meaning=QUIET,
                opts=unless_all_goes,
            )
        meaning = runs("updates the load balancer for {}", f"{self._spec.cloud.name}-{group.name}")
        return [
            Step(name + suffix, host, script, meaning=meaning, opts=options)
            for suffix, host in zip(("", ":standby"), self._hosts, strict=False)
        ]

    def withdraw(self, group: Group, after: Resource) -> Sequence[Resource]:
        options = ResourceOptions(parent=group.component, depends_on=[after])
        name = f"{self._name(group)}:withdrawal"
        return [ClusterStep(name, group.name, self._hosts, self._removal(group), opts=options)]

    def _name(self, group: Group) -> str:
        return f"{self._spec.cloud.name}-{group.name}:haproxy"

    def _removal(self, group: Group) -> Script:
        """Return the script that removes a group's servers from HAProxy on each bastion."""
        names = [host.name for host in self._hosts]
        return Script.packaged(
            _SHARES, "cluster/endpoints/scripts/haproxy-withdraw.sh", BASTIONS=names, SHARE=group.name
        )
