"""What the controller decides about a swarm, also when an observation goes wrong."""

import base64
import copy
import json
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from ipaddress import IPv4Address
from unittest.mock import patch

import pytest
import trustme
from hypothesis import given, settings
from hypothesis import strategies as st

from rackwright_controller import facts, removal
from rackwright_controller.cluster import Machine
from rackwright_controller.errors import Failure
from rackwright_controller.facts import Unknown
from rackwright_controller.handover import Handover
from rackwright_controller.log import Log
from rackwright_controller.step import Step
from rackwright_controller.swarm import cluster, lock
from rackwright_controller.swarm.bootstrap import manager_to_adopt, refuse_overwrite
from rackwright_controller.swarm.join import Standing, standing
from rackwright_controller.swarm.labels import labelled
from rackwright_controller.swarm.leases import candidates, held_address
from rackwright_controller.swarm.leave import Leave
from rackwright_controller.swarm.managers import Managers, SwarmAddress
from rackwright_controller.swarm.snapshot import restorable_address
from rackwright_controller.swarm.views import Daemon, Node, Task, Volume
from rackwright_controller.swarm.volumes import listed_by_node, remembered_by_swarm
from rackwright_controller.swarm.votes import guard_restart
from tests.unit.swarm_model import FAULTS, Clock, Host, Swarm

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
mostly = st.sampled_from([True, True, True, False])
rarely = mostly.map(lambda value: not value)


@contextmanager
def no_waiting():
    clock = Clock()
    with ExitStack() as patches:
        for module in facts, removal, cluster, lock:
            patches.enter_context(patch.object(module, "time", clock))
        yield clock


def address_of(swarm):
    managers = [name for name, host in swarm.hosts.items() if host.is_manager]
    return SwarmAddress(id="swarm", control_plane="control", managers=managers)


def leave(swarm, name, handed):
    """Returns the refusal, or None if the node's machine may be deleted."""
    host = swarm.hosts[name]
    machine = Machine(
        name=name, group=host.group, id=f"machine-{name}", address=name, is_control=host.is_manager
    )
    operation = Leave(swarm=address_of(swarm), machine=machine, max_unavailable=1, drain_seconds=10)
    with no_waiting():
        try:
            operation.run(Step(swarm, Handover(handed), Log()))
        except Failure as failure:
            return failure
    return None


@st.composite
def removals(draw):
    """A swarm's hosts, the one that is to go, and what the program hands over."""
    managers = [f"m{number}" for number in range(draw(st.integers(1, 5)))]
    workers = [f"w{number}" for number in range(draw(st.integers(0, 3)))]
    hosts = [
        Host(
            name,
            is_manager=name in managers,
            runs=draw(mostly),
            has_sshd=draw(mostly),
            has_volume=draw(rarely),
            has_task=draw(st.booleans()) and name in workers,
            availability="drain" if name in managers else "active",
        )
        for name in managers + workers
    ]
    leaving = draw(st.sampled_from(hosts))
    declared = [host.name for host in hosts if host.group == leaving.group and draw(mostly)]
    handed = {f"{leaving.group}.nodes": " ".join(declared)} if draw(mostly) else {}
    if not leaving.runs and draw(mostly):
        handed["cloud.off"] = f"machine-{leaving.name}"
    return hosts, leaving.name, handed


@settings(seeded, max_examples=40)
@given(removals(), st.sampled_from(FAULTS))
def test_no_faulty_observation_removes_a_node_that_the_truth_keeps(case, fault):
    hosts, name, handed = case
    truth = Swarm(copy.deepcopy(hosts))
    if leave(truth, name, handed) is None:
        return
    for at in range(1, min(truth.observations, 25) + 1):
        swarm = Swarm(copy.deepcopy(hosts), fault, at)
        assert leave(swarm, name, handed) is not None
        assert swarm.hosts[name].is_member
        assert [each.is_manager for each in swarm.hosts.values()] == [each.is_manager for each in hosts]


@settings(seeded, max_examples=400)
@given(removals(), st.sampled_from(FAULTS), st.integers(0, 40))
def test_a_removal_loses_no_data_no_quorum_and_no_service(case, fault, at):
    hosts, name, handed = case
    swarm = Swarm(copy.deepcopy(hosts), fault, at)
    host = swarm.hosts[name]
    if leave(swarm, name, handed) is not None:
        return
    assert not host.is_member
    assert swarm.has_quorum
    assert "" not in swarm.tasks
    if host.runs:
        assert not host.has_volume
        assert name not in swarm.tasks
    else:
        assert "cloud.off" in handed
        assert not (host.has_volume and host.has_task)


@seeded
@given(removals())
def test_a_refusal_leaves_the_swarm_as_it_was(case):
    hosts, name, handed = case
    swarm = Swarm(copy.deepcopy(hosts))
    if leave(swarm, name, handed) is not None:
        assert list(swarm.hosts.values()) == hosts
        assert swarm.configs == {}


def small_swarm(**leaving):
    return Swarm([Host("m0", is_manager=True, availability="drain"), Host("w0", **leaving), Host("w1")])


def test_a_healthy_worker_hands_its_task_over_and_goes():
    swarm = small_swarm(has_task=True)
    assert leave(swarm, "w0", {"work.nodes": "w1"}) is None
    assert (swarm.tasks, swarm.hosts["w0"].is_member) == (["w1"], False)


@pytest.mark.parametrize(
    ("leaving", "forced", "cause"),
    [
        ({"has_volume": True}, "drain", "holds the data of these volumes: ledger"),
        ({"has_volume": True}, "volumes", None),
        ({"has_sshd": False}, "drain", "it is unknown what data w0 holds"),
        ({"has_sshd": False}, "unreachable", "although the swarm still hears from it"),
        ({"runs": False}, "drain", "it is unknown what data w0 holds"),
        ({"runs": False}, "unreachable", None),
        ({"runs": False, "has_volume": True, "has_task": True}, "unreachable", "these volumes: ledger"),
    ],
)
def test_forcing_one_guard_leaves_the_others(leaving, forced, cause):
    refusal = leave(small_swarm(**leaving), "w0", {"work.nodes": "w1", "control.force": f"w0 {forced}"})
    assert refusal is None if cause is None else cause in refusal.cause


def new_lock(swarm):
    return lock.Lock(Managers(Step(swarm, Handover({}), Log()), address_of(swarm)))


def lock_owner(swarm):
    return swarm.configs["lock"]["Spec"]["Labels"][lock.OWNER_LABEL]


def test_a_step_whose_lock_was_taken_over_neither_renews_nor_frees_it():
    swarm = small_swarm()
    with no_waiting() as clock, ExitStack() as second:
        with new_lock(swarm).held() as confirm_first:
            first_owner = lock_owner(swarm)
            # The second step's clock starts at the managers' time, and it waits until the lock has expired.
            confirm_second = second.enter_context(new_lock(swarm).held())
            assert clock.now >= 179
            with pytest.raises(Failure, match="taken over"):
                confirm_first()
        assert lock_owner(swarm) != first_owner
        confirm_second()
    assert swarm.configs == {}


@seeded
@given(st.lists(st.booleans(), min_size=2, max_size=7), st.data())
def test_a_manager_restarts_only_if_a_majority_is_known_to_stay(works, data):
    voters = {f"m{number}": each for number, each in enumerate(works)}
    is_safe = 2 * sum(works[1:]) > len(works)
    assert (guard_restart("m0", voters) == []) == is_safe
    unseen = data.draw(st.sampled_from(sorted(voters)))
    assert is_safe or guard_restart("m0", voters | {unseen: Unknown("timed out")})
    assert guard_restart("m0", Unknown("timed out"))


daemons = st.builds(
    Daemon,
    state=st.sampled_from(["inactive", "pending", "active", "error", "locked"]),
    acts_as_manager=st.booleans(),
    swarm_id=st.sampled_from(["", "one", "two"]),
).filter(lambda daemon: daemon.state == "active" or not daemon.swarm_id)


def outcome(decide, *arguments):
    try:
        return decide(*arguments)
    except Failure:
        return Failure


@seeded
@given(st.dictionaries(st.sampled_from("abc"), daemons, min_size=1))
def test_a_swarm_is_founded_or_restored_only_on_hosts_that_are_in_none(found):
    are_free = all(daemon.state == "inactive" for daemon in found.values())
    assert (outcome(manager_to_adopt, found) is None) == are_free
    assert (outcome(refuse_overwrite, found, None) is None) == are_free


entries = st.builds(
    Node,
    id=st.just("node"),
    role=st.sampled_from(["worker", "manager"]),
    state=st.sampled_from(["ready", "down", "unknown"]),
    manager_address=st.sampled_from([None, "192.0.2.1:2377"]),
)


@seeded
@given(daemons, st.none() | entries, st.sampled_from(["", "ours\n", "theirs"]))
def test_a_join_forces_out_no_manager_and_no_stranger(daemon, entry, trusted):
    if outcome(standing, daemon, entry, trusted, "ours") is Standing.FAILED_JOIN:
        assert not daemon.acts_as_manager
        assert daemon.state != "locked"
        assert (not entry.is_manager and not entry.is_ready) if entry else trusted != "theirs"


def test_labels_that_others_set_stay_and_so_does_an_availability():
    node = labelled(Node(id="n", labels={"owner": "site"}), {"disk": "ssd"}, "default-active", is_new=True)
    node = labelled(replace(node, availability="pause"), {"rack": "4"}, "default-active")
    assert (node.availability, node.labels["owner"], node.labels["rack"]) == ("pause", "site", "4")
    assert "disk" not in node.labels
    assert labelled(node, {}, "drain").availability == "drain"
    assert labelled(Node(id="adopted"), {}, "default-drain").availability == "active"


def test_scratch_space_and_remote_mounts_are_no_local_volumes():
    volumes = [
        Volume(name="ledger", mountpoint="/a"),
        Volume(name="f" * 64, mountpoint="/b"),
        Volume(name="shared", mountpoint="/c", options={"type": "nfs"}),
    ]
    assert [each.name for each in listed_by_node(volumes)] == ["ledger"]


def test_the_swarm_cannot_tell_what_a_container_outside_its_services_mounts():
    with pytest.raises(Failure, match="does not know the volumes"):
        remembered_by_swarm(Node(id="n"), [], [Task(id="t", node_id="n")])


@seeded
@given(st.integers(0, 2**32), st.sets(st.integers(0, 15)))
def test_every_free_address_is_a_candidate_once(start, taken):
    addresses = {number: str(IPv4Address("10.0.0.0") + number) for number in range(16)}
    runs = ["10.0.0.2-10.0.0.3", "10.0.0.8-10.0.0.14"]
    free = [addresses[number] for number in (2, 3, *range(8, 15)) if number not in taken]
    assert sorted(candidates(runs, start, [addresses[each] for each in taken]), key=IPv4Address) == free
    assert held_address("me", runs, {"10.0.0.5": "me", "10.0.0.2": "you", "10.0.0.9": "me"}) == "10.0.0.9"


def description(**changes):
    certificate = trustme.CA().issue_cert("node.test", common_name="own").cert_chain_pems[0].bytes()
    peers = [{"node_id": "other", "addr": "192.0.2.1:2377"}, {"node_id": "own", "addr": "192.0.2.2:2377"}]
    files = {"certificate": certificate, "peers": json.dumps(peers).encode()}
    encoded = {name: base64.b64encode(content).decode() for name, content in files.items()}
    return json.dumps({**encoded, "is_locked": False, **changes})


def test_a_snapshot_is_restored_only_at_the_address_of_its_manager():
    assert restorable_address(description(), ["192.0.2.1", "192.0.2.2"]) == "192.0.2.2"
    with pytest.raises(Failure, match=r"from the manager at 192\.0\.2\.2"):
        restorable_address(description(), ["192.0.2.1"])


@pytest.mark.parametrize("changes", [{"is_locked": True}, {"certificate": ""}, {"peers": ""}])
def test_a_snapshot_that_cannot_be_read_is_refused(changes):
    with pytest.raises(Failure, match="snapshot"):
        restorable_address(description(**changes), ["192.0.2.2"])
