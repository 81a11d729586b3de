"""The `SaltMaster` component: a Salt master, and the enrolment of its minions."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from pulumi import ComponentResource, Input, Output, Resource, ResourceOptions

from rackwright.bastion import Bastion
from rackwright.clouds.base import Cloud, Firewall, Machine, Request, Rule
from rackwright.clouds.boot import CloudInit
from rackwright.config import Model, parse, refuse
from rackwright.config.types import Deferred, Domain, Many
from rackwright.dns_zone import DnsZone
from rackwright.model.node_plan import NodePlan, checked_name, checked_node_name
from rackwright.model.traffic import BASTION, tcp
from rackwright.nodes import group
from rackwright.nodes.bastion_host import route_through
from rackwright.nodes.roll import Roll
from rackwright.nodes.ssh_route import JumpHost
from rackwright.remote import Cleanup, Host, Script, Step
from rackwright.remote.host import HasHost, HasHosts, hosts_of
from rackwright.remote.meaning import destroys, runs
from rackwright.services.backup import Backups
from rackwright.services.dns.zone import add_own_record
from rackwright.services.salt import enrolment, programs, tree
from rackwright.services.salt.settings import Role, SaltMasterArgs, SaltMasterSettings

_PORTS = 4505, 4506


class _Enrolled(Model):
    """The arguments of `SaltMaster.enrol`, as a model that validates them."""

    roles: Many[Role] = ()
    """The roles of the minions. Each role becomes a Salt nodegroup."""
    master_address: Deferred[Domain] | None = None
    """The address at which these minions reach the master. The default is the master's private address."""


class SaltMaster(ComponentResource):
    """A Salt master, on a machine of its own or on the bastion. It is also enrolled as its own minion.

    `cloud` provides the machines of the master and of its `MinionPool`s. Steps reach them through `bastion`,
    which is a `Bastion` on the same cloud or your own `JumpHost`. Without one they log in directly, and
    `allow_from` must be set. If you pass a zone as `dns`, the master adds a record for its address there. The
    other keyword arguments, apart from Pulumi's `opts`, are the fields of `SaltMasterSettings`.
    """

    address: Output[str]
    """The address at which minions reach the master."""
    fingerprint: Output[str]
    """The SHA-256 fingerprint of the master's public key, as a minion's `master_finger` takes it."""
    host: Host
    """The SSH login to the master's machine. A step on it waits until the master is installed."""
    out_of_date: Output[dict[str, list[str]]]
    """Maps the master's own machine, if it is out of date, to the settings changed since it booted."""

    def __init__(
        self,
        name: str,
        *,
        cloud: Cloud,
        bastion: Bastion | JumpHost | None = None,
        dns: DnsZone | None = None,
        opts: ResourceOptions | None = None,
        **arguments: Unpack[SaltMasterArgs],
    ) -> None:
        settings = parse(SaltMasterSettings, arguments, checked_name(name))
        if isinstance(bastion, Bastion) and bastion.cloud is not cloud:
            refuse(f"{name}.bastion", "it is on another cloud. Pass it as a JumpHost")
        if not bastion and not settings.allow_from:
            refuse(f"{name}.allow_from", "without a bastion, list the CIDRs that may log in")
        super().__init__("rackwright:index:SaltMaster", name, None, opts)
        self._name, self._settings, self.cloud = name, settings, cloud
        if bastion is None:
            cloud.check_reachable(name, settings.allow_from)
        self.route = route_through(bastion, cloud, settings.allow_from)
        self.minions: dict[str, enrolment.Minion] = {}
        self._certbot_by_minion: dict[str, str] = {}
        self._before_highstate: list[Resource] = []
        self._revision: Input[str] = ""
        self._has_highstate = False
        # A MinionPool replaces its machines only after these resources are done.
        self.in_service = list(self.route.ready)
        options = ResourceOptions(parent=self)

        self._minion_cidrs: list[Input[str]] = [*cloud.node_ranges(), *settings.minions_from]
        rules = [Rule(tcp(*_PORTS), peer, setting="minions_from") for peer in self._minion_cidrs]
        machines: list[Machine] = []
        if settings.on_bastion:
            host, address = self._share_bastion(bastion, rules)
        else:
            roll = Roll(
                cloud, name, self, [NodePlan(settings.node or name, settings, name)], after=self.route.ready
            )
            machines.append(self._boot(roll.plans, rules))
            host, address = group.prepare(machines[0], cloud.site, [], self), machines[0].address
            self.route.behind.append(host)
            self.in_service.append(roll.record(machines[0], host, publish=True, role="salt-master"))
        backups = settings.backup and Backups(f"{cloud.name}-{name}", self, settings.backup)
        if backups:
            host = backups.install(host, ["services/salt/scripts/backup.sh"])
        install = Step(
            f"{name}:master",
            host,
            programs.master(settings),
            meaning=runs("sets up the master"),
            opts=options,
        )
        self.host = host.after(install)
        self.in_service.append(install)
        if backups:
            backups.begin([self.host], [])
        if settings.source:
            upload, self._revision = tree.upload(name, settings.source, self.host, self)
            self._before_highstate.append(upload)

        self._address = address
        self.enrol(self.host, ["salt-masters", *settings.roles])
        add_own_record(dns, name, settings.dns_name, settings.node or name, address)
        self.address, self.fingerprint = Output.from_input(address), install.stdout
        self.out_of_date = group.report_out_of_date(machines, self)
        self.register_outputs({key: getattr(self, key) for key in ("address", "fingerprint", "out_of_date")})

    def guard(
        self, name: str, parent: Resource, nodes: Sequence[NodePlan], rules: Sequence[Rule]
    ) -> Firewall:
        """Declare and return the firewall of a group of machines in this fleet.

        It admits SSH from the bastion or jump host, or else from `allow_from`. It also applies `rules`, and
        the `rules` setting of the nodes.
        """
        firewall = self.cloud.firewall(name, parent, [node.name for node in nodes])
        firewall.allow_ssh(self.route.peers, parent, is_entry=False)
        roles = {BASTION: self.route.peers} if self.route.jump else {}
        own = group.resolve_rules(name, nodes[0].settings.rules, roles) if nodes else []
        firewall.allow(name, [*rules, *own], parent)
        return firewall

    def _boot(self, nodes: Sequence[NodePlan], rules: Sequence[Rule]) -> Machine:
        """Boot the master's own machine."""
        name = self._name
        firewalls = [self.guard(name, self, nodes, rules)]
        checks = [programs.check_master(self._minion_cidrs), programs.check_minion("127.0.0.1")]
        (reservation,) = self.cloud.reserve(
            Request(
                name=name,
                parent=self,
                nodes=nodes,
                firewalls=firewalls,
                via=self.route.jump,
                preflight=checks,
            )
        )
        return reservation.boot(CloudInit())

    def _share_bastion(
        self, bastion: Bastion | JumpHost | None, rules: Sequence[Rule]
    ) -> tuple[Host, Input[str]]:
        """Open the master's ports on the bastion, and return the bastion's host and private address.

        The bastion outlives this component, so this also declares the cleanup that stops the master.
        """
        if not isinstance(bastion, Bastion):
            refuse(f"{self._name}.on_bastion", "there is no Bastion. Add one, or leave this out")
        for port in _PORTS:
            bastion.claim_port(port, self._name)
        checks = [programs.check_master(self._minion_cidrs), programs.check_minion(bastion.private_address)]
        host = bastion.host.after(*bastion.firewall.allow(self._name, rules, self, checks))
        script = Script.packaged("services/salt/scripts/stop-master.sh", MASTER=host.name)
        options = ResourceOptions(parent=self)
        removal = Cleanup(
            f"{self._name}:removal", host, script, options, meaning=destroys("stops the master")
        )
        return host.after(removal), bastion.private_address

    def enrol(
        self,
        machines: Host | HasHost | HasHosts,
        roles: Sequence[str] = (),
        master_address: Input[str] | None = None,
    ) -> list[Resource]:
        """Make a host, or each host of a component, a minion. Return the steps that join them.

        A minion's id is its host's name, and each of `roles` becomes a nodegroup. Pass `master_address` if
        these hosts reach the master at another address than `address`. Enrol each host only once, and before
        you call `highstate`.
        """
        path = f"{self._name}.enrol"
        given = parse(_Enrolled, {"roles": roles, "master_address": master_address}, path)
        address = self._address if given.master_address is None else given.master_address
        if self._has_highstate:
            refuse(path, "enrol every minion before the highstate")
        hosts = hosts_of(machines)
        for host in hosts:
            if checked_node_name(host.name) in self.minions:
                refuse(path, f"{host.name} is a minion already. Give all of its roles in one place")
            self.minions[host.name] = enrolment.enrol(
                self._name, self, self._settings, self.host, address, host, sorted(set(given.roles))
            )
        return [self.minions[host.name].joined for host in hosts]

    def claim_certificate(self, minion: str, owner: str, path: str) -> enrolment.Minion:
        """Return the minion of this name, and record that the `CertBot` named `owner` gives it a certificate.

        An unknown minion, or one that has its certificate from another `CertBot`, is refused with an error
        that names `path`.
        """
        if minion not in self.minions:
            refuse(path, f"name each certificate after its minion, one of: {', '.join(self.minions)}")
        if (other := self._certbot_by_minion.setdefault(minion, owner)) != owner:
            refuse(path, f"{minion} has its certificate from {other}. Give all of its domains there")
        return self.minions[minion]

    def before_highstate(self, resource: Resource) -> None:
        """Make the highstate wait for a resource. This must be called before `highstate`."""
        self._before_highstate.append(resource)

    def highstate(self) -> Resource:
        """Apply the highstate on all minions, after the certificates declared so far. Return that step.

        The step runs again when the states, the pillar, the minions or their roles change. It needs the
        `source` setting.
        """
        if not self._settings.source:
            refuse(f"{self._name}.source", "a highstate needs states. Give a folder or a git repository")
        self._has_highstate = True
        fleet: Mapping[str, Any] = {name: [each.host.id, each.roles] for name, each in self.minions.items()}
        script = Script.packaged(
            "services/salt/scripts/highstate.sh",
            settings=[
                self._revision,
                fleet,
                self._settings.source.chosen("states", "pillar"),
                sorted(self._certbot_by_minion),
            ],
            MINIONS=list(self.minions),
        )
        ready = self.host.after(*self._before_highstate, *(each.joined for each in self.minions.values()))
        meaning = runs("applies the highstate on all minions")
        return Step(
            f"{self._name}:highstate", ready, script, meaning=meaning, opts=ResourceOptions(parent=self)
        )
