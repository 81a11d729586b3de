"""Creates and removes the swarm's overlay networks."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import ip_network

from rackwright_controller.errors import Failure
from rackwright_controller.facts import retry, wait_until
from rackwright_controller.step import Step
from rackwright_controller.swarm.managers import Managers, SwarmAddress
from rackwright_controller.swarm.views import MTU_OPTION, Network, Node, Service, Task


def properties(network: Network) -> list[str]:
    """Return the settings by which networks are compared, each as `key=value`."""
    found = [
        f"name={network.name}",
        f"mtu={network.options.get(MTU_OPTION, 1500)}",
        f"attachable={str(network.is_attachable).lower()}",
        f"encrypted={str('encrypted' in network.options).lower()}",
    ]
    if network.pools:
        found.append(f"subnets={len(network.pools)}")
    for pool in network.pools:
        found += [f"subnet={pool.get('Subnet')}", f"gateway={pool.get('Gateway')}"]
        found.append(f"ip_range={pool.get('IPRange') or 'none'}")
    return found


def refuse_overlap(wanted: Network, others: Sequence[Network]) -> None:
    """Refuse if a subnet of `wanted` overlaps a subnet of another network."""
    taken = [(other.name, subnet) for other in others for subnet in other.subnets]
    for subnet in wanted.subnets:
        for name, theirs in taken:
            if ip_network(subnet).overlaps(ip_network(theirs, strict=False)):
                raise Failure(
                    f"{subnet} overlaps {theirs} of the network {name}",
                    f"Use another CIDR, or remove {name} first",
                )


def users(
    network_id: str, services: Sequence[Service], attachments: Sequence[Task], nodes: Sequence[Node]
) -> list[str]:
    """Return a description of each service and standalone container that is on a network."""
    names = {node.id: node.name for node in nodes}
    found = [f"the service {service.name}" for service in services if network_id in service.network_ids]
    found += [
        f"the container at {' '.join(each.addresses)} on {names.get(task.node_id, task.node_id)}"
        for task in attachments
        for each in task.attachments
        if task.desired_state == "running" and each.network_id == network_id
    ]
    return sorted(found)


def _remove_unused(managers: Managers, network: Network, why: str, advice: str) -> None:
    """Remove a network, or refuse if it is in use. `why` and `advice` go into that refusal."""

    def require_unused() -> None:
        if found := users(network.id, managers.services(), managers.attachments(), managers.nodes()):
            cause = f"the network {network.name} {why}, but it is in use by {', '.join(found)}"
            raise Failure(f"{cause}. It is left as it is", advice)

    def remove() -> None:
        managers.delete(f"/networks/{network.id}")
        if any(each.id == network.id for each in managers.networks()):
            raise Failure(f"Docker does not remove the network {network.name}", "See docker network inspect")

    # A service or container that was just removed takes a few seconds to release the network.
    retry(require_unused, 5)
    retry(remove, 60)


def _named(managers: Managers, name: str) -> Network | None:
    return next((each for each in managers.networks() if each.name == name), None)


@dataclass(frozen=True, kw_only=True)
class EnsureNetwork:
    """Creates a network, unless it exists with the wanted settings.

    Docker cannot change a network, so one that differs is deleted and created again, provided that nothing
    uses it.
    """

    swarm: SwarmAddress
    request: str
    """The body of POST /networks/create."""
    given: list[str]
    """The properties that the user set, as `key=value`. An adopted network has to match only these."""
    is_ours: bool
    """Whether this stack created the swarm, and so owns its ingress network."""

    def run(self, step: Step) -> None:
        managers, wanted = Managers(step, self.swarm), Network.parse(json.loads(self.request))
        if wanted.is_ingress and self.is_ours:
            # A new swarm creates its default ingress network in the background.
            wait_until(lambda: any(each.is_ingress for each in managers.networks()), 5, "the ingress network")
        networks = managers.networks()
        present = next((each for each in networks if each.name == wanted.name), None)
        if present and present.is_ingress != wanted.is_ingress:
            raise Failure(f"the swarm has another kind of network named {wanted.name}", "Use another name")
        if wanted.is_ingress:
            present = next((each for each in networks if each.is_ingress), None)
        lacking = self._lacking(present, wanted) if present else []
        if present and not lacking:
            return
        refuse_overlap(wanted, [each for each in networks if each is not present])
        if present:
            why = f"must be made anew to get {' '.join(lacking)}"
            _remove_unused(
                managers, present, why, "Put the settings back, or take those off the network first"
            )
        self._create(managers, wanted.name)

    def _lacking(self, present: Network, wanted: Network) -> list[str]:
        """Return the required properties that the existing network does not have."""
        is_ours = present.is_ours or (present.is_ingress and self.is_ours)
        return [
            each
            for each in (properties(wanted) if is_ours else self.given)
            if each not in properties(present)
        ]

    def _create(self, managers: Managers, name: str) -> None:
        def create() -> None:
            if _named(managers, name) is None:
                managers.post("/networks/create", json.loads(self.request))

        def is_allocated() -> bool:
            network = _named(managers, name)
            return network is not None and network.driver == "overlay" and bool(network.pools)

        # The name of a removed network stays taken for a moment.
        retry(create, 60)
        if not wait_until(is_allocated, 60, "the network to get its addresses"):
            raise Failure(
                f"the swarm gives the network {name} no addresses",
                "See journalctl -u docker on the leading manager",
            )


@dataclass(frozen=True, kw_only=True)
class RemoveNetwork:
    """Removes a network that has left the config, if Rackwright created it."""

    swarm: SwarmAddress
    name: str

    def run(self, step: Step) -> None:
        managers = Managers(step, self.swarm)
        if not managers.connect_to_remove(self.name, f"the network {self.name}"):
            return
        network = _named(managers, self.name)
        if network and network.is_ours:
            _remove_unused(
                managers, network, "is no longer declared", "Take those off it, or declare it again"
            )
