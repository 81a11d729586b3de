"""The controller's removal of a node, on any small cluster and with any one observation gone wrong."""

from copy import deepcopy
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rackwright_controller.cluster import Machine
from rackwright_controller.errors import Failure
from rackwright_controller.guards import Guard, Objection, Refusal, refuse_on
from rackwright_controller.handover import Handover
from rackwright_controller.kubeadm.operations import Check, Leave
from rackwright_controller.kubernetes import objects, placement
from rackwright_controller.kubernetes.cluster import KubernetesCluster
from rackwright_controller.kubernetes.kubectl import KubectlOverSsh
from rackwright_controller.kubernetes.lease import Lease
from rackwright_controller.kubernetes.names import MACHINE_LABEL
from rackwright_controller.log import Log
from rackwright_controller.preflight import Preflight
from rackwright_controller.step import Step
from tests.unit.simulated_kubernetes import FAULTS, Node, Simulation, instant_time

LASTING = "/srv/data"
seeded = settings(derandomize=True, deadline=None, max_examples=300)


@dataclass
class Case:
    nodes: list
    target: str
    is_replaced: bool = False
    forced: frozenset = frozenset()

    @property
    def node(self):
        return next(node for node in self.nodes if node.name == self.target)

    @property
    def others(self):
        return [node for node in self.nodes if node.name != self.target]

    def step(self, simulation):
        files = {"control.force": "".join(f"{self.target} {guard}\n" for guard in self.forced)}
        for group in "control", "general":
            declared = self.nodes if self.is_replaced else self.others
            files[f"{group}.nodes"] = " ".join(node.name for node in declared if node.group == group)
        return Step(simulation, Handover(files), Log())

    def arguments(self):
        node = self.node
        machine = Machine(
            name=node.name,
            group=node.group,
            id=f"id-{node.name}",
            address=node.address,
            is_control=node.is_control,
            lasting_paths=[LASTING],
        )
        control = [each.name for each in self.nodes if each.is_control]
        return machine, {"control_plane": "control", "control_nodes": control}

    def leave(self, fault=None, at=0):
        """Returns the cluster afterwards, and the failure that keeps the machine, if any."""
        simulation = Simulation(deepcopy(self.nodes), fault, at)
        machine, cluster = self.arguments()
        try:
            with instant_time():
                Leave(machine=machine, max_unavailable=1, drain_seconds=30, **cluster).run(
                    self.step(simulation)
                )
        except Failure as failure:
            return simulation, failure
        return simulation, None

    def guards_that_object(self):
        """What the manual promises, worked out from the full truth."""
        node = self.node
        if not any(Simulation(self.nodes).serves(each.name) for each in self.nodes):
            return {Guard.UNREACHABLE, Guard.VOLUMES, *([Guard.QUORUM] if node.is_control else [])}
        voters = [each for each in self.others if each.is_control]
        has_room = node.pod != "pinned" and any(each.is_alive and not each.is_control for each in self.others)
        peer_is_down = any(each.group == node.group and not each.is_alive for each in self.others)
        conditions = {
            Guard.VOLUMES: node.volume and not node.volume.startswith(f"{LASTING}/"),
            Guard.UNMANAGED_PODS: node.pod == "bare",
            Guard.CAPACITY: not self.is_replaced and node.pod not in (None, "bare") and not has_room,
            Guard.QUORUM: node.is_control and 2 * sum(each.is_alive for each in voters) <= len(voters),
            Guard.MAX_UNAVAILABLE: self.is_replaced and node.is_alive and peer_is_down,
            Guard.DRAIN: node.is_alive and node.pod == "guarded",
        }
        return {guard for guard, holds in conditions.items() if holds}


@st.composite
def cases(draw):
    def node(name, is_control):
        return Node(
            name,
            is_control,
            is_alive=draw(st.sampled_from([True, True, True, False])),
            volume=draw(st.sampled_from([None, None, None, f"{LASTING}/db", f"{LASTING}base", "/var/db"])),
            pod=draw(st.sampled_from([None, None, "managed", "managed", "bare", "pinned", "guarded"])),
        )

    nodes = [node(f"c{number}", True) for number in range(draw(st.sampled_from([1, 3, 5])))]
    nodes += [node(f"w{number}", False) for number in range(draw(st.integers(1, 3)))]
    # With the quorum forced, etcd itself has the last word.
    forced = draw(st.frozensets(st.sampled_from(sorted(set(Guard) - {Guard.QUORUM})), max_size=2))
    return Case(nodes, draw(st.sampled_from(nodes)).name, draw(st.booleans()), forced)


@seeded
@given(cases())
def test_a_node_goes_exactly_when_no_guard_objects_that_is_not_forced(case):
    cluster, failure = case.leave()
    objecting = case.guards_that_object() - case.forced
    if objecting:
        assert {each.guard for each in failure.objections} <= objecting
        assert cluster.irreversible == []
        assert [node.name for node in cluster.nodes.values() if node.unschedulable] == []
    else:
        assert failure is None
        assert case.target not in cluster.nodes or Guard.UNREACHABLE in case.forced


@seeded
@given(cases(), st.sampled_from(FAULTS))
def test_no_single_bad_observation_leads_to_what_the_truth_refuses(case, fault):
    case.forced -= {Guard.UNREACHABLE}  # with it, the operator's word stands in for what cannot be seen
    truth, refusal = case.leave()
    for at in range(1, min(truth.observations, 25) + 1):
        cluster, failure = case.leave(fault, at)
        assert set(cluster.irreversible) <= set(truth.irreversible), at
        assert failure or not refusal, at


def small(**worker):
    return Case([Node("c0", True), Node("w0"), Node("w1", **worker)], "w1")


def test_a_refusal_names_the_loss_and_the_one_guard_to_force():
    _, refusal = small(is_alive=False, volume="/var/db").leave()
    assert "holds the data of these claims: default/of-w1" in refusal.cause
    assert refusal.advice.endswith("force: {w1: [volumes]}")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_node_goes_only_once_it_has_unmounted_its_volumes(fault):
    case = small(pod="managed", unmount_seconds=28)
    truth, failure = case.leave()
    assert (failure, truth.irreversible) == (None, ["delete w1"])
    for at in range(1, truth.observations + 1):
        assert "tear off disk-w1" not in case.leave(fault, at)[0].irreversible, at


def test_a_volume_that_stays_mounted_keeps_its_node_in_service():
    cluster, refusal = small(pod="managed", unmount_seconds=600).leave()
    assert "still mounted after 30 seconds: default/disk-w1" in refusal.cause
    assert refusal.advice.endswith("force: {w1: [drain]}")
    assert (cluster.irreversible, cluster.nodes["w1"].unschedulable) == ([], False)


@pytest.mark.parametrize(
    "source",
    [{"persistentVolumeClaim": {"claimName": "disk-w1"}}, {"ephemeral": {"volumeClaimTemplate": {}}}],
)
@pytest.mark.parametrize(("phase", "awaited"), [("Running", []), ("Succeeded", ["default/disk-w1"])])
def test_the_volume_of_a_pod_that_outlasts_a_drain_is_not_awaited(source, phase, awaited):
    node = Node("w1", unmount_seconds=0)
    pod = {
        "metadata": {"name": "disk", "namespace": "default"},
        "spec": {"volumes": [{"name": "w1", **source}]},
        "status": {"phase": phase},
    }
    volumes = [objects.PersistentVolume.model_validate(node.csi_volume_json())]
    pods = [objects.Pod.model_validate(pod)]
    assert placement.left_mounted(objects.Node.model_validate(node.json()), volumes, pods) == awaited


@pytest.mark.parametrize("names", ["w0, w1", "w1.ocp.example.org"])
def test_the_variable_forces_every_guard(monkeypatch, names):
    monkeypatch.setenv("RACKWRIGHT_FORCE_REMOVE", names)
    cluster, failure = small(volume="/var/db", pod="guarded").leave()
    assert (failure, cluster.irreversible) == (None, ["delete w1"])


def test_a_node_without_our_label_is_guarded_whatever_its_address():
    case = small()
    machine, _ = case.arguments()
    described = case.node.json()
    del described["metadata"]["labels"][MACHINE_LABEL]
    described["status"]["addresses"] = [{"type": "InternalIP", "address": "192.0.2.9"}]
    cluster = KubernetesCluster(case.step(Simulation(case.nodes)), None)
    assert not cluster.is_another_machine(objects.Node.model_validate(described), machine)


def test_without_a_handover_the_stored_limit_counts_every_member():
    case = Case([Node("c0", True), Node("w0", is_alive=False), Node("w1")], "w1")
    machine, arguments = case.arguments()
    step = Step(Simulation(case.nodes), Handover({}), Log())
    with instant_time(), pytest.raises(Refusal, match="1 of general may be unavailable, and these are: w0"):
        Leave(machine=machine, max_unavailable=1, drain_seconds=30, **arguments).run(step)


def test_nodes_that_are_dropped_together_are_no_room_for_one_another():
    case = small(pod="managed")
    machine, arguments = case.arguments()
    step = case.step(Simulation(case.nodes))
    Check(preflight=Preflight(machines=[machine], leaving_for_good=["w1"]), version="", **arguments).run(step)
    both = Preflight(machines=[machine], leaving_for_good=["w0", "w1"])
    with pytest.raises(Refusal, match="nowhere to go: default/on-w1"):
        Check(preflight=both, version="", **arguments).run(step)


def test_only_its_owner_renews_or_frees_a_lock():
    simulation = Simulation([Node("c0", True)])
    kubectl = KubectlOverSsh(Step(simulation, Handover({}), Log()), "control", ["c0"])
    kubectl.connect(0)
    slow, rival = Lease(kubectl, "lock"), Lease(kubectl, "lock")
    with instant_time():
        assert slow.try_acquire()
        assert not rival.try_acquire()
        with rival.held() as confirm:  # it waits until the other's has expired
            for action in slow.renew, slow.release:
                with pytest.raises(Failure):
                    action()
            confirm()
    assert simulation.lease["spec"]["holderIdentity"] == ""


@pytest.mark.parametrize("can_be_forced", [True, False])
def test_a_refusal_advises_force_only_where_that_would_help(can_be_forced):
    with pytest.raises(Refusal) as caught:
        refuse_on([Objection("m1", Guard.QUORUM, "no quorum", "Start m2")], can_be_forced=can_be_forced)
    assert ("force: {m1: [quorum]}" in caught.value.advice) == can_be_forced
