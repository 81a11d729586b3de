"""The control nodes of a cluster, behind one endpoint."""

from collections.abc import Mapping, Sequence
from typing import Any, Self, Unpack

from pulumi import ComponentResource, Input, Output, Resource, ResourceOptions
from pydantic import Field, field_validator, model_validator

from rackwright import group
from rackwright.assembly import Assembly
from rackwright.backup import Backup, Backups, Snapshot
from rackwright.bastion import Bastion
from rackwright.clouds.base import Cloud, Frontage
from rackwright.config import parse, refuse
from rackwright.config.history import keep_fixed
from rackwright.config.types import Cidr, Deferred, Line, Many
from rackwright.distribution import Distribution
from rackwright.dns_zone import DnsZone, add_own_record
from rackwright.endpoints.base import EndpointSettings
from rackwright.entry import JumpHost
from rackwright.forcing import Force
from rackwright.membership import MemberArgs, MemberSettings
from rackwright.node_plan import AntiAffinity, checked_name
from rackwright.outputs import gather
from rackwright.remote import Host, openssh
from rackwright.traffic import CONTROL


class ControlPlaneSettings(MemberSettings):
    anti_affinity: AntiAffinity = "soft"
    """Whether nodes go on different hypervisors."""
    endpoint: EndpointSettings = EndpointSettings()
    """The stable address of the API."""
    allow_from: Many[Deferred[Cidr]] = ()
    """Who may reach the endpoint, and without a jump host SSH too. By default as the bastion."""
    run_workloads: bool = False
    """Whether pods and services may run on these nodes."""
    dns_name: Line | None = None
    """The endpoint's name in the zone `dns`. By default `api`."""
    backup: Backup | None = None
    restore: Snapshot | None = None
    """Founds the cluster anew, from this snapshot."""
    force: Force = Field(default_factory=dict)
    """For any node of the cluster, the guards that may not stop its removal. A refusal names them."""

    @model_validator(mode="after")
    def _is_safe(self) -> Self:
        if self.max_unavailable > 1:
            raise ValueError("Leave out max_unavailable: control nodes go one at a time")
        if self.restore and not self.backup:
            raise ValueError("Give backup too, which says where to restore from")
        return self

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
    dns_name: str
    backup: Backup | Mapping[str, Any]
    restore: str
    force: Mapping[str, str | Sequence[str]]


class ControlPlane(ComponentResource):
    """1, 3 or 5 machines that run a distribution's control plane. `WorkerPool`s join it."""

    address: Output[str]
    """The endpoint, from outside. If the cluster serves no API, the first control node."""
    private_address: Output[str]
    kubeconfig: Output[str] | None
    """A secret, known once the control nodes are ready. None unless the distribution is a Kubernetes."""
    credentials: Output[dict[str, str]] | None
    """A secret: the files, by name, with which a client logs in to another distribution's API."""
    nodes: Output[dict[str, str]]
    hosts: Mapping[str, Host]
    dns_records: Output[dict[str, str]]
    """The names that the distribution expects, with the address of each."""
    out_of_date: Output[dict[str, list[str]]]
    details: Mapping[str, Output[str]]
    """What only this distribution has, such as OpenShift's `console_url`."""

    def __init__(
        self,
        name: str,
        *,
        cloud: Cloud,
        distribution: Distribution,
        bastion: Bastion | JumpHost | None = None,
        dns: DnsZone | None = None,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[ControlPlaneArgs],
    ) -> None:
        settings = parse(ControlPlaneSettings, arguments, checked_name(name))
        super().__init__("rackwright:index:ControlPlane", name, None, opts)
        self.assembly = Assembly(name, self, cloud, distribution, bastion, settings)
        frontage, has_endpoint = self.assembly.endpoint.frontage, self.assembly.has_endpoint
        domain, usual = self.assembly.domain, self.assembly.api_name
        if dns and domain and not dns.holds(domain):
            refuse(f"{name}.dns", f"the zone {dns.domain} does not hold the cluster's domain {domain}")
        self.node_zone = dns if domain else None
        names = add_own_record(dns, name, settings.dns_name, usual, frontage.public) if has_endpoint else []
        backups = (
            Backups(f"{cloud.name}-{name}", self, settings.backup, settings.restore)
            if settings.backup
            else None
        )
        groups = self.assembly.boot_control_plane(names, backups)
        served = [resource for each in groups.values() for resource in self.assembly.endpoint.serve(each)]
        cluster = self.assembly.cluster
        resolving = self._name_nodes(dns, list(groups.values()), names)
        # In a roll, the endpoint leads to the nodes that wait for their turn.
        founding = self.assembly.formation.form(
            groups,
            [*frontage.ready, *(resolving if domain else []), *([] if groups[CONTROL].due else served)],
        )
        in_service = [record for each in groups.values() for record in self.assembly.record(each)]
        if backups:
            backups.begin(list(groups[CONTROL].hosts.values()), [founding.resource, *in_service])

        fixed: dict[str, Input[str]] = {}
        if has_endpoint:
            fixed = {
                f"{name}.endpoint.kind": self.assembly.endpoint_settings.kind,
                f"{name}.endpoint": frontage.internal,
            }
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
        if not has_endpoint:
            frontage = Frontage(machines[0].address, machines[0].public_address)
        self.address = Output.from_input(frontage.public)
        self.private_address = Output.from_input(frontage.internal)
        self.kubeconfig = founding.kubeconfig
        self.credentials = founding.credentials
        self.details = founding.details
        self.nodes = group.addresses(machines)
        self.hosts = groups[CONTROL].hosts
        self.out_of_date = group.report_out_of_date(machines, self)
        outputs = "address", "private_address", "kubeconfig", "nodes", "dns_records", "out_of_date"
        own = {} if self.credentials is None else {"credentials": self.credentials}
        self.register_outputs(
            {output: getattr(self, output) for output in outputs} | own | dict(self.details)
        )

    def _name_nodes(
        self, dns: DnsZone | None, groups: Sequence[group.Group], taken: Sequence[str]
    ) -> list[Resource]:
        assembly, frontage = self.assembly, self.assembly.endpoint.frontage
        records = {
            dns_name: frontage.public if listener.public else frontage.internal
            for listener in assembly.cluster.listeners
            for dns_name in listener.dns_names
        }
        nodes = dict(pair for each in groups for pair in assembly.addresses_of(each))
        self.dns_records = gather(
            {name.rstrip("."): value for name, value in (records | nodes).items()}
            if assembly.domain
            else records
        )
        records |= nodes if assembly.domain or not assembly.has_endpoint else {}
        fresh = [each for each in records.items() if each[0] not in taken]
        return dns.add_addresses(fresh, f"{assembly.cluster.path}.dns") if dns else []

    @property
    def ssh_config(self) -> Output[str]:
        """For the jump host, the control nodes and the pools declared so far."""
        return openssh.ssh_config(self.assembly.hosts)

    @property
    def known_hosts(self) -> Output[str]:
        return openssh.known_hosts(self.assembly.hosts)
