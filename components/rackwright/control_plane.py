"""The control nodes of a cluster, behind one endpoint."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from pulumi import ComponentResource, Input, Output, ResourceOptions
from pydantic import field_validator

from rackwright import group
from rackwright.assembly import Assembly
from rackwright.bastion import Bastion
from rackwright.clouds.base import Cloud
from rackwright.config import parse
from rackwright.config.history import keep_fixed
from rackwright.config.types import Cidr, Deferred, Many
from rackwright.distribution import Distribution
from rackwright.endpoints.base import EndpointSettings
from rackwright.entry import JumpHost
from rackwright.membership import MemberArgs, MemberSettings
from rackwright.node_plan import AntiAffinity, checked_name
from rackwright.outputs import gather
from rackwright.remote import Host, openssh
from rackwright.traffic import CONTROL


class ControlPlaneSettings(MemberSettings):
    anti_affinity: AntiAffinity = "soft"
    endpoint: EndpointSettings = EndpointSettings()
    allow_from: Many[Deferred[Cidr]] = ()
    """Who may reach the endpoint, and without a jump host SSH too. By default as the bastion."""
    run_workloads: bool = False

    @field_validator("count", "nodes")
    @classmethod
    def _holds_quorum(cls, value: Any) -> Any:
        size = value if isinstance(value, int) else len(value)
        if size not in (1, 3, 5):
            reason = (
                ": an even number survives no more failures than one fewer" if size and size % 2 == 0 else ""
            )
            raise ValueError(f"Use 1, 3 or 5 control nodes, not {size}{reason}")
        return value


class ControlPlaneArgs(MemberArgs, total=False):
    endpoint: str | EndpointSettings | Mapping[str, Any]
    allow_from: Sequence[Input[str]]
    run_workloads: bool


class ControlPlane(ComponentResource):
    """1, 3 or 5 machines that run a distribution's control plane. `WorkerPool`s join it."""

    address: Output[str]
    """The endpoint, from outside."""
    private_address: Output[str]
    kubeconfig: Output[str] | None
    """A secret, known once the control nodes are ready. None unless the distribution is a Kubernetes."""
    nodes: Output[dict[str, str]]
    hosts: Mapping[str, Host]
    dns_records: Output[dict[str, str]]
    """The names that the distribution expects, with the address of each."""
    out_of_date: Output[dict[str, list[str]]]

    def __init__(
        self,
        name: str,
        *,
        cloud: Cloud,
        distribution: Distribution,
        bastion: Bastion | JumpHost | None = None,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[ControlPlaneArgs],
    ) -> None:
        settings = parse(ControlPlaneSettings, arguments, checked_name(name))
        super().__init__("rackwright:index:ControlPlane", name, None, opts)
        self.assembly = Assembly(name, self, cloud, distribution, bastion, settings)
        groups = self.assembly.boot_control_plane()
        served = [resource for each in groups.values() for resource in self.assembly.endpoint.serve(each)]
        frontage = self.assembly.endpoint.frontage
        cluster = self.assembly.cluster
        founding = self.assembly.formation.form(groups, [*frontage.ready, *served])

        fixed = {f"{name}.endpoint.kind": settings.endpoint.kind, f"{name}.endpoint": frontage.internal}
        if cluster.listeners:
            fixed[f"{name}.endpoint.port"] = str(cluster.listeners[0].port)
        if settings.endpoint.address is not None:
            fixed[f"{name}.endpoint.address"] = settings.endpoint.address
        keep_fixed(
            f"{cluster.name}:fixed",
            {**fixed, **founding.fixed},
            self,
            [founding.resource],
            founding.applied_once,
        )

        machines = [machine for each in groups.values() for machine in each.machines]
        self.address = Output.from_input(frontage.public)
        self.private_address = Output.from_input(frontage.internal)
        self.kubeconfig = founding.kubeconfig
        self.nodes = group.addresses(machines)
        self.hosts = groups[CONTROL].hosts
        self.dns_records = gather(
            {
                dns_name: frontage.public if listener.public else frontage.internal
                for listener in cluster.listeners
                for dns_name in listener.dns_names
            }
        )
        self.out_of_date = group.report_out_of_date(machines, self)
        outputs = "address", "private_address", "kubeconfig", "nodes", "dns_records", "out_of_date"
        self.register_outputs({output: getattr(self, output) for output in outputs})

    @property
    def ssh_config(self) -> Output[str]:
        """For the jump host, the control nodes and the pools declared so far."""
        return openssh.ssh_config(self.assembly.hosts)

    @property
    def known_hosts(self) -> Output[str]:
        return openssh.known_hosts(self.assembly.hosts)
