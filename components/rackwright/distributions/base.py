"""The interface between a cluster's builder and the software that runs on its machines.

A distribution is independent of the cloud. It first states its `needs`. Once the addresses are reserved, its
`plan` returns a `Provisioner`, which gives each machine its boot data and preparation, bootstraps the
cluster, and joins each pool as it is declared.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pulumi import Input, Output, Resource, ResourceOptions

from rackwright.clouds.base import EndpointAddress, Firewall, Machine
from rackwright.clouds.boot import BootData, CloudInit
from rackwright.clouds.needs import Listener, Needs
from rackwright.clouds.offers import Offers
from rackwright.distributions import meanings
from rackwright.distributions.kubernetes.admin import Admin
from rackwright.distributions.kubernetes.client import Client
from rackwright.distributions.kubernetes.security import SecuritySettings
from rackwright.model.traffic import CONTROL
from rackwright.nodes.bastion_host import BastionHost
from rackwright.nodes.group import Group
from rackwright.remote import Host, Script
from rackwright.remote.controller_step import ControllerDeleteStep, Request
from rackwright.remote.site import Site
from rackwright.services.backup import Backups


@dataclass(frozen=True, kw_only=True)
class Adoption:
    """How far a stack has got with taking over a cluster that others have built."""

    is_adopted: bool = False
    """Whether the cluster is adopted, in this run or in an earlier one."""
    is_due: bool = False
    """Whether this run takes it over."""
    takes_nodes: bool = False
    """Whether a host that already is a node of the cluster may enter the stack."""
    recorded: Sequence[Resource] = ()
    """The resources after which later runs know that the cluster is adopted."""


@dataclass(frozen=True, kw_only=True)
class Cluster:
    """What a distribution is told about a cluster, after its addresses are reserved and before it boots."""

    name: str
    """The cluster's name, which is unique in the program. Start the names of its resources with it."""
    component: Resource
    """The `ControlPlane`, which is the parent of resources that belong to the whole cluster."""
    path: str
    """The `ControlPlane`'s own name. In error messages, the paths of its settings start with it."""
    site: Site
    """The site's proxy, CA certificates and mirrors."""
    endpoint: EndpointAddress
    """The internal and public addresses of the cluster's endpoint."""
    listeners: Sequence[Listener]
    """The endpoint's TCP ports. The first is the API."""
    addresses: Mapping[str, Input[str]]
    """The addresses of the control nodes and of the machines of extra roles, by node name."""
    cloud_api: Mapping[str, Output[str]]
    """The credentials and ids for the cloud's API. It is empty unless `Needs.cloud_api` is set."""
    run_workloads: bool
    """Whether workloads may run on the control nodes."""
    names: Sequence[str] = ()
    """The endpoint's DNS names, which the API's certificate should include."""
    handover: Input[str] = ""
    """The key of the folder in which the running program leaves current SSH keys and addresses for steps.

    A step normally gets it from its first host. Pass it to a step that may have no host.
    """
    backups: Backups | None = None
    """The cluster's backups, or None if it has no `backup` setting."""
    cloud_login: Callable[[], Mapping[str, str]] = dict
    """Returns the operator's own cloud login, with the keys of clouds.yaml. It is empty if there is none."""
    cloud_offers: Offers = field(default_factory=Offers)
    """What the cloud offers to software that uses `cloud_api`."""
    endpoint_provider: str | None = None
    """The implementation of load balancers that the user has chosen for the endpoint, if any."""
    boot: type[BootData] = CloudInit
    """The kind of boot data that the cluster's machines take."""
    bastion: BastionHost | None = None
    """The cluster's bastion, if it has one that Rackwright manages."""
    firewalls: Sequence[Firewall] = ()
    """The cluster's firewalls. As the peers of a rule, they represent all of its machines."""
    withdraw: Callable[[Group, Resource], Sequence[Resource]] = lambda group, after: ()
    """Takes a group out of the endpoint once the given resource is done. Returns the resources that do so."""
    adoption: Adoption = Adoption()
    """Whether the cluster ran before the stack did."""

    def admin(self, control: Group) -> Admin:
        """Return the way to work on Kubernetes through these control nodes, once they have joined."""
        return Admin(
            control_plane=self.component,
            path=self.path,
            hosts=list(control.hosts.values()),
            ready=list(control.joined.values()),
            restores=self.backups.restore_triggers if self.backups else (),
        )


@dataclass(frozen=True, kw_only=True)
class BootstrapResult:
    """What `Provisioner.form` returns: the cluster's outputs, and the settings that it was built with."""

    resource: Resource
    """The resource whose creation marks the cluster as existing."""
    fixed: Mapping[str, Input[str]]
    """The values of settings that cannot change once `resource` exists, by path. A change is refused."""
    applied_once: Mapping[str, Input[Any]] = field(default_factory=dict)
    """The values of settings that do not reach a running cluster, by path. A change causes a warning."""
    kubeconfig: Output[str] | None = None
    """The administrator's kubeconfig, if the cluster is a Kubernetes cluster."""
    credentials: Output[dict[str, str]] | None = None
    """The files, by name, with which a client logs in to an API other than that of Kubernetes."""
    details: Mapping[str, Output[str]] = field(default_factory=dict)
    """Further outputs, by name. They become the `ControlPlane`'s `details`."""


class Provisioner(ABC):
    """Declares the steps that build and change one cluster. `Distribution.plan` creates it.

    A subclass must implement `form` and `add_pool`. The other methods have defaults that do nothing.
    """

    backup_scripts: Sequence[str] = ()
    """The paths of the library's scripts that define what a control node backs up.

    Without any, the `backup` setting is refused. services/backup/scripts/program.sh lists the functions that
    they must define.
    """
    backup_additions: Sequence[str] = ()
    """The names of what a backup must hold, but which an earlier release's scripts left out.

    A change installs the backup program again.
    """
    security: SecuritySettings | None = None
    """The cluster's security settings, if it is Kubernetes and its nodes have kubeadm's admin.conf."""
    probe_scripts: Sequence[str] = ()
    """The paths of the library's scripts that define `probe`, which `rackwright status` runs on each node.

    These paths are stored in the stack's state.
    """

    probe_kind = ""
    """The name of the controller's built-in probe that `rackwright status` runs on each node, if any."""

    placement_steps: Sequence[Resource] = ()
    """The steps, other than joins, that decide where workloads may run, such as those that label nodes.

    The preflight for nodes that the program no longer declares waits for them.
    """

    def preflight(self, control_nodes: Sequence[str]) -> Request | None:
        """Return the controller request that checks the guards before a node is deleted, if there is one.

        The request reaches the cluster through `control_nodes`, and the caller adds the argument `preflight`
        to it. It must not depend on any machine, because the machines wait for it.
        """
        return None

    def boot_data(self, role: str, node: str, address: Input[str]) -> BootData:
        """Return the data that a node's machine boots with. The default is plain cloud-init."""
        return CloudInit()

    def preparation(self, role: str) -> list[Script]:
        """Return the scripts that every machine of this role runs as soon as it has booted."""
        return []

    def node_preparation(self, role: str, machine: Machine) -> list[Script]:
        """Return the scripts that are specific to this machine. They run after those of `preparation`."""
        return []

    def preparation_notes(self) -> Mapping[str, Input[str]]:
        """Return the values that a node's `:prepare` step stores when it runs, for a later run to compare."""
        return {}

    @abstractmethod
    def form(self, groups: Mapping[str, Group], after: Sequence[Resource]) -> BootstrapResult:
        """Declare the steps that bootstrap the cluster and join its control nodes.

        `groups` holds the control nodes and the machines of each extra role, by role. Once the resources in
        `after` are done, the endpoint leads to them. Put each node's join step in its group's `joined`.
        """

    @abstractmethod
    def add_pool(self, pool: Group) -> None:
        """Declare the steps that join a pool's nodes, and put each node's join step in `pool.joined`."""

    def client(self) -> Client | None:
        """Return a client for the Kubernetes API, or None if this is not Kubernetes. Call it after `form`."""
        return None


class Distribution(ABC):
    """The software that turns machines into a cluster, such as `Kubeadm`. Pass one to a `ControlPlane`.

    A subclass must implement `needs` and `plan`. It holds settings but no state, so one instance can serve
    several clusters.
    """

    @abstractmethod
    def needs(self) -> Needs:
        """Return what the distribution needs from a cloud: open ports, listeners, boot data and so on."""

    def needs_of(self, cloud: str, cluster: str) -> Needs:
        """Return the needs of one cluster, given its cloud's name and its own. The default is `needs()`.

        Override this if the needs differ between clusters, or change during a cluster's life.
        """
        return self.needs()

    def preflight_checks(self, role: str, node_ranges: Sequence[Input[str]]) -> list[Script]:
        """Return the scripts that check an existing host. They run before anything on the host changes.

        `role` is the host's role in the cluster, and `node_ranges` holds the CIDRs of the cloud's nodes.
        """
        return []

    def adoption_checks(self, role: str) -> list[Script]:
        """Return what replaces `preflight_checks` for a host that may already be a node of the cluster.

        With the default, which is none, the cloud's `adopt` has no effect on this distribution.
        """
        return []

    def survey(self, role: str, node_ranges: Sequence[Input[str]]) -> list[Script]:
        """Call `preflight_checks`. This was its name in release 0.2.0, and you may override either."""
        return self.preflight_checks(role, node_ranges)

    @abstractmethod
    def plan(self, cluster: Cluster) -> Provisioner:
        """Return the provisioner for one cluster, whose addresses are reserved but which has no machines."""


def describe_machine(group: Group, machine: Machine) -> dict[str, Any]:
    """Return a node's machine as the `machine` argument of a controller request."""
    return {
        "name": machine.name,
        "group": group.name,
        "id": machine.id,
        "address": machine.address,
        "is_control": group.role == CONTROL,
        "lasting_paths": list(machine.lasting_paths),
    }


def leave_step(
    cluster: Cluster,
    group: Group,
    machine: Machine,
    request: Request,
    *,
    hosts: Sequence[Host],
    after: Sequence[Resource],
) -> Resource:
    """Declare the step whose deletion takes a node out of the cluster, by running `request` over `hosts`.

    For a control node, `hosts` must not name the other control nodes. Its step is created before they are
    replaced, so it cannot wait for their hosts. The controller finds them in the handover.
    """
    return ControllerDeleteStep(
        f"{machine.resource_name}:leave",
        machine.name,
        hosts,
        request,
        triggers=[machine.id],
        meaning=meanings.LEAVE.about(machine.resource_name),
        opts=ResourceOptions(parent=group.component, depends_on=list(after), deleted_with=cluster.component),
    )
