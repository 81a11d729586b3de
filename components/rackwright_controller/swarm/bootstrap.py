"""Bootstraps a swarm, adopts the one that the managers are in, or restores one from a snapshot."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from rackwright_controller.errors import Failure
from rackwright_controller.facts import retry
from rackwright_controller.step import Step
from rackwright_controller.swarm import votes
from rackwright_controller.swarm.docker import Docker, scripts
from rackwright_controller.swarm.managers import Managers, SwarmAddress
from rackwright_controller.swarm.snapshot import restorable_address
from rackwright_controller.swarm.views import ADDRESS_LABEL, CLUSTER_LABEL, GROUP_LABEL, Daemon, Node

_RESTORE = scripts("api", "backup", "restore")


def _members(daemons: Mapping[str, Daemon]) -> list[str]:
    """Return the hosts that are in a swarm, working or not. Refuse if one is in a locked swarm."""
    for name, daemon in daemons.items():
        if daemon.state == "locked":
            raise Failure(f"{name} is in a swarm that is locked", "Run docker swarm unlock there")
    return [name for name, daemon in daemons.items() if daemon.state != "inactive"]


def manager_to_adopt(daemons: Mapping[str, Daemon]) -> str | None:
    """Return a manager of the swarm that these hosts are in, or None if none of them is in any swarm.

    Refuse if they manage different swarms, or if none of those in a swarm is a manager with a quorum.
    """
    members = _members(daemons)
    managers = {daemon.swarm_id: name for name, daemon in daemons.items() if daemon.swarm_id}
    if len(managers) > 1:
        raise Failure(
            f"{' and '.join(managers.values())} manage different swarms",
            "Keep the hosts of one swarm in this control plane, or have the other leave its own",
        )
    if members and not managers:
        raise Failure(
            f"these are in a swarm, but none is a manager with a quorum: {' '.join(members)}",
            "Put a working manager of that swarm in the control plane. "
            "For a new swarm, run docker swarm leave on them",
        )
    return next(iter(managers.values()), None)


def refuse_overwrite(daemons: Mapping[str, Daemon], resumed_on: str | None) -> None:
    """Refuse a restore while any host is still in a swarm.

    The exception is `resumed_on`, the host on which an earlier attempt at the same restore has begun.
    """
    if members := [name for name in _members(daemons) if name != resumed_on]:
        raise Failure(
            f"these are still in a swarm, which restore would overwrite: {' '.join(members)}",
            "Raise the generation of the control plane too, which replaces all of its nodes. "
            "Or take restore out",
        )


def _without_address(node: Node) -> Node:
    return replace(node, labels={key: value for key, value in node.labels.items() if key != ADDRESS_LABEL})


@dataclass(frozen=True, kw_only=True)
class Bootstrap:
    """Creates, adopts or restores the swarm, and checks that its settings match the config.

    It returns three words: the swarm's id, whether this stack created the swarm (`true` or `false`), and the
    smallest MTU of the managers.
    """

    cluster: str
    managers: list[str]
    addresses: list[str]
    address_pool: str
    is_pool_given: bool
    """Whether the user set `address_pool`. Only then must an existing swarm have that pool."""
    subnet_size: int
    data_path_port: int
    snapshot: str = ""
    backup_program: str = ""
    restore_number: int = 0
    """Identifies this restore, so that a retry recognises the host on which it has begun."""

    def run(self, step: Step) -> str:
        dockers = {name: Docker(step.hosts, name) for name in self.managers}
        daemons = {name: docker.daemon() for name, docker in dockers.items()}
        mtu = min(map(Docker.interface_mtu, dockers.values(), self.addresses))
        if self.snapshot:
            manager = self._restore(step, daemons)
        else:
            manager = manager_to_adopt(daemons) or self._init_swarm(step)
        swarm = dockers[manager].swarm()
        if swarm.data_path_port != self.data_path_port:
            port = swarm.data_path_port
            raise Failure(
                f"the running swarm sends its overlays to port {port}", f"Set data_path_port to {port}"
            )
        if self.is_pool_given and self.address_pool not in swarm.address_pools:
            pools = ",".join(swarm.address_pools)
            raise Failure(
                f"the running swarm has the address pool {pools}, which cannot be changed",
                "Leave out address_pool",
            )
        is_ours = swarm.was_founded_by(self.cluster)
        if not is_ours:
            step.say(f"adopting the swarm {swarm.id}")
        return f"{swarm.id} {str(is_ours).lower()} {mtu}"

    def _init_swarm(self, step: Step) -> str:
        """Create a new swarm on the first manager, and return that host."""
        manager = self.managers[0]
        step.say(f"creating the swarm on {manager}")
        step.hosts.call(manager, scripts("member"), "note_entry", "true")
        request = {
            "ListenAddr": "0.0.0.0:2377",
            "AdvertiseAddr": self.addresses[0],
            "DefaultAddrPool": [self.address_pool],
            "SubnetSize": self.subnet_size,
            "DataPathPort": self.data_path_port,
            "Availability": "drain",
            "Spec": {"Labels": {CLUSTER_LABEL: self.cluster}},
        }
        Docker(step.hosts, manager).post("/swarm/init", request)
        return manager

    def _restore(self, step: Step, daemons: Mapping[str, Daemon]) -> str:
        """Restore on the host that takes the place of the snapshot's manager, and return that host."""
        hosts, source, number = step.hosts, (self.backup_program, self.snapshot), str(self.restore_number)
        description = hosts.call(self.managers[0], _RESTORE, "fetch_description", *source)
        address = restorable_address(description, self.addresses)
        manager = self.managers[self.addresses.index(address)]
        has_begun = hosts.succeeds(manager, _RESTORE, "has_begun_restore", number)
        refuse_overwrite(daemons, manager if has_begun else None)

        step.say(f"restoring the snapshot {self.snapshot} on {manager}")
        hosts.call(manager, _RESTORE, "restore", *source, address, number)
        docker = Docker(hosts, manager)
        swarm = retry(docker.swarm, 60)
        hosts.call(manager, scripts("member"), "note_entry", str(swarm.was_founded_by(self.cluster)).lower())

        managers = Managers(step, SwarmAddress(id=swarm.id, control_plane="", managers=[manager]))
        own = managers.node(docker.daemon().node_id)
        managers.change_node(own.id, _without_address)
        # Raft has dropped the managers that were lost, so Docker would refuse to demote them.
        group = own.labels.get(GROUP_LABEL)
        for node in managers.nodes():
            if group and node.id != own.id and node.labels.get(GROUP_LABEL) == group:
                votes.forget(managers, node.id)
        return manager
