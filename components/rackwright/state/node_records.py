"""Reads what the state holds about each node: its record, and its machine.

A node's record is a Stash, which `nodes.roll.Roll.record` writes once the node is in service. Because it
depends on the node's other resources, it is the first thing that Pulumi deletes when the node is dropped from
the program. If a guard then refuses the removal, the node keeps running without a record. The cloud's
`Ledger` keeps a copy of the record for that case.
"""

import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pulumi import Output, Resource

from rackwright._engine.run import per_run
from rackwright.model.outputs import once_declared
from rackwright.state.migrations import has_doubtful_trigger_of_0_2, is_from_0_1
from rackwright.state.previous import LOCAL_COMMAND, STASH, Resources, keep, previous_state

RECORD = ":node"
"""The suffix of the resource name of a node's record."""
_LEDGER = ":ledger"

Record = Mapping[str, Any]


def _guest_id(key: Mapping[str, Any]) -> str:
    """Return the id of a libvirt guest, which is derived from its one-time host key."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, key["publicKeyOpenssh"].strip()))


# For each kind of machine, the resource that carries its replacement trigger: its type, the suffix of its
# name, and a function that gets the machine's id from its outputs. The first that is in the state applies.
_MACHINES: Sequence[tuple[str, str, Callable[[Mapping[str, Any]], str]]] = (
    ("openstack:compute/instance:Instance", "", lambda server: server.get("id", "")),
    ("equinix-metal:index/device:Device", "", lambda device: device.get("id", "")),
    (LOCAL_COMMAND, ":claim", lambda claim: claim.get("stdout", "")),
    (LOCAL_COMMAND, ":identity", lambda identity: identity.get("stdout", "")),
    ("tls:index/privateKey:PrivateKey", ":throwaway-key", _guest_id),
)


def machine_id(resources: Resources, resource_name: str) -> str:
    """Return the id of the machine that the state holds for a node, or an empty string if there is none."""
    for kind, suffix, id_of in _MACHINES:
        if (kind, resource_name + suffix) in resources:
            return id_of(resources[kind, resource_name + suffix])
    return ""


def machine_urns(resource_name: str) -> list[str]:
    """Return the URNs that a node's machine has in the previous state."""
    for kind, suffix, _ in _MACHINES:
        if urns := previous_state().urns(kind, resource_name + suffix):
            return urns
    return []


def _stashes(resources: Resources, suffix: str, key: str) -> dict[str, Record]:
    """Return the values of Rackwright's Stashes whose names end in `suffix`, by the rest of the name.

    A value must contain `key`, which tells it apart from a user's Stash with a similar name.
    """
    names = [name for kind, name in resources if kind == STASH and name.endswith(suffix)]
    values = {name.removesuffix(suffix): resources[STASH, name].get("input") for name in names}
    return {name: value for name, value in values.items() if isinstance(value, Mapping) and key in value}


def listed(resources: Resources) -> dict[str, Record]:
    """Return the record of every node that has joined and still has a machine, by the node's resource name.

    A ledger's copy is used for a node without a record, as long as the state holds the same machine. The
    records are sorted, because the order of the state changes from run to run and must not reach a step's
    inputs.
    """
    dropped = {
        name: copy["record"]
        for ledger in _stashes(resources, _LEDGER, "dropped").values()
        for name, copy in ledger["dropped"].items()
        if copy["machine"] and copy["machine"] == machine_id(resources, name)
    }
    return dict(sorted((dropped | _stashes(resources, RECORD, "cloud")).items()))


class _Run:
    """The node records that a run began with, and the groups that it has declared."""

    def __init__(self) -> None:
        self.records = listed(previous_state().resources)
        self.groups: set[tuple[str, str]] = set()


def previous() -> Mapping[str, Record]:
    """Return the node records as they were when this run began, by each node's resource name."""
    return per_run(_Run).records


def declared_groups() -> set[tuple[str, str]]:
    """Return the cloud and the name of each group of machines that the program has declared so far."""
    return per_run(_Run).groups


class Ledger:
    """A Stash in which a cloud keeps what it must remember about machines that have no record.

    It holds a copy of the record of each node that the program has dropped. Pulumi deletes dropped resources
    at the end of a run, so the copy is stored before anything of the node is deleted. Copies whose machines
    are gone are cleared only when another node is dropped, so that the preview after a removal is empty.

    It also lists the machines whose replacement trigger an earlier release has lost.
    """

    def __init__(self, cloud: str, parent: Resource) -> None:
        self.cloud = cloud
        self._declared: set[str] = set()
        stored = previous_state().record(cloud + _LEDGER)
        self._dropped: Mapping[str, Any] = stored["dropped"] if stored else {}
        self.doubtful: list[str] = stored["doubtful"] if stored else self._find_doubtful()
        """The ids of the machines whose replacement trigger an earlier release has lost."""
        keep(cloud + _LEDGER, Output.secret(once_declared(self._value)), parent)

    def declare(self, group: str, nodes: Sequence[str]) -> None:
        """Note that the program declares this group and its nodes.

        Nodes that nobody declares count as dropped.
        """
        declared_groups().add((self.cloud, group))
        self._declared.update(f"{self.cloud}-{node}" for node in nodes)

    def _find_doubtful(self) -> list[str]:
        """Return the ids of this cloud's machines whose replacement trigger the state does not reveal."""
        if is_from_0_1(self.cloud):
            return []
        names = {
            name.partition(":")[0]
            for _, name in previous_state().resources
            if name.startswith(f"{self.cloud}-")
        }
        machines = {name: machine_id(previous_state().resources, name) for name in sorted(names)}
        return [
            machine
            for name, machine in machines.items()
            if machine and has_doubtful_trigger_of_0_2(name, machine, previous().get(name, {}))
        ]

    def _value(self) -> dict[str, Any]:
        """Return the value to store. It stays as it is unless a copy has to be added or changed."""
        own = {name: record for name, record in previous().items() if record["cloud"] == self.cloud}
        # A node that was dropped and then put back needs its copy until it has a record again.
        copies = {
            name: {"machine": machine_id(previous_state().resources, name), "record": record}
            for name, record in own.items()
            if name not in self._declared or not previous_state().has(STASH, name + RECORD)
        }
        is_up_to_date = all(self._dropped.get(name) == copy for name, copy in copies.items())
        return {"doubtful": self.doubtful, "dropped": self._dropped if is_up_to_date else copies}
