"""Which members leave etcd before Kubespray adds a control node, on a simulated cluster."""

from unittest.mock import MagicMock, patch

import pytest

from rackwright_controller.errors import Failure
from rackwright_controller.handover import Handover
from rackwright_controller.kubespray.playbooks import Report
from rackwright_controller.kubespray.run import Run
from rackwright_controller.log import Log
from rackwright_controller.step import Step
from tests.unit.simulated_kubernetes import FAULTS, Node, Simulation, instant_time


def add_node(staying, dead, fault=None, at=0):
    """Adds a node to the control nodes a, b and c. The result's `plays` are etcd's members at each play."""
    simulation = Simulation([Node(name, True, is_alive=name != dead) for name in "abc"], fault, at)
    simulation.plays = []
    member, playbooks = Report("member", "variables", "labels"), MagicMock()
    playbooks.ask.return_value = Report("new")
    playbooks.ask_all.return_value = {name: member for name in staying if name != dead}
    playbooks.play.side_effect = lambda *_: simulation.plays.append(list(simulation.etcd.values()))
    nodes = [*staying, "new"]
    run = Run(
        control_plane="control",
        control_nodes=nodes,
        prefix="",
        nodes=nodes,
        staying=nodes,
        fresh=["new"],
        lost=[],
        is_edited=False,
        is_control=True,
        is_founded=True,
        variables_digest="variables",
        labels={},
        labels_digest="labels",
    )
    with instant_time(), patch.object(Run, "playbooks", return_value=playbooks):
        try:
            run.run(Step(simulation, Handover({}), Log()))
        except Failure:
            assert fault
    return simulation


def test_a_dead_node_that_is_to_go_leaves_etcd_first_and_stays_in_kubernetes():
    simulation = add_node(staying="bc", dead="a")
    assert (simulation.plays, simulation.irreversible) == ([["b", "c"]], ["unseat a"])


@pytest.mark.parametrize(("staying", "dead"), [("bc", None), ("abc", "a")])
def test_a_node_that_works_or_stays_is_left_in_etcd_whatever_observation_fails(staying, dead):
    whole = add_node(staying, dead)
    assert whole.plays == [["a", "b", "c"]]
    for fault in FAULTS:
        for at in range(1, whole.observations + 1):
            assert add_node(staying, dead, fault, at).irreversible == []
