"""Where the preflight steps stand in the graph, and what they are asked to check."""

import pytest

from rackwright.remote import OnDeleteStep, Script
from rackwright.state import node_records
from rackwright.state.migrations import lasting_paths_of_0_2
from rackwright.state.previous import STASH
from rackwright_controller.operations import operation_of
from rackwright_controller.request import read_request
from tests.unit.configs import OPENSTACK, edited
from tests.unit.mocks import built, declare, declare_stack, refusal
from tests.unit.test_day_two import BACKUP
from tests.unit.test_examples import CONFIGS, example_config

BACKED_UP = edited(OPENSTACK, {"control_plane.backup": BACKUP})
RESTORE = {"control_plane.restore": "latest", "control_plane.generation": 2}


def after(edits, base=OPENSTACK):
    return declare_stack(edited(base, edits), built(base))


def operation(graph, name):
    return operation_of(read_request(graph[name].inputs["stdin"]))


@pytest.mark.parametrize("path", CONFIGS, ids=str)
def test_the_controller_understands_every_request_of_the_examples(path):
    steps = built(example_config(path)).of_type("Command").values()
    for step in steps:
        if "rackwright_controller" in step.inputs.get("create", "") + step.inputs.get("delete", ""):
            assert operation_of(read_request(step.inputs["stdin"]))
            assert '"operation"' not in step.visible


def test_a_machine_is_replaced_only_after_the_guards_were_asked():
    graph = after({"pools.general.replace": "general-2"})
    name = "prod-control:general:preflight"
    assert name in graph.waits_for("prod-general-2")
    check = operation(graph, name).preflight
    assert ([each.id for each in check.machines], check.leaving_for_good) == (["id-prod-general-2"], [])
    again = declare_stack(edited(OPENSTACK, {"pools.general.replace": "general-2"}), graph)
    assert again[name].inputs["triggers"] == graph[name].inputs["triggers"]


def test_a_dropped_pool_is_checked_once_all_that_stays_is_in_service():
    name, graph = "prod-control:preflight", after({"pools": {"other": {"size": "small", "count": 1}}})
    assert sorted(operation(graph, name).preflight.leaving_for_good) == ["general-1", "general-2"]
    assert {"prod-other-1:join", "prod-control:control:labels"} <= graph.waits_for(name)
    assert graph[name].inputs["triggers"] != built(OPENSTACK)[name].inputs["triggers"]
    assert after({})[name].inputs["triggers"] == built(OPENSTACK)[name].inputs["triggers"]


def test_a_restore_verifies_before_any_machine_or_password_changes():
    name, graph = "prod-control:restore:preflight", after(RESTORE, BACKED_UP)
    for later in "prod-control-1", "prod-control-3", "prod-control:backup:control-2":
        assert name in graph.waits_for(later)
    assert operation(graph, name).preflight.restore.others == ["bastion", "general-1", "general-2"]
    assert operation(graph, "prod-control:found").snapshot == f"result-{name}"
    assert "IS_RESTORING=true" in graph["prod-control:backup:control-2"].inputs["stdin"]
    assert "hush" not in graph[name].visible


def test_nodes_are_listed_by_name_whatever_their_order_in_the_state():
    state = {(STASH, name + node_records.RECORD): {"input": {"cloud": "prod"}} for name in ("bob", "ann")}
    assert list(node_records.listed(state)) == ["ann", "bob"]


def test_forcing_shows_in_the_preview():
    graph = after({"control_plane.force": {"general-2": "Volumes"}})
    assert graph["prod-control:force"].inputs["input"] == {"general-2": ["volumes"]}
    assert [each for each in graph.warnings if "volumes is forced for general-2" in each]
    assert "force.general-2" in refusal(edited(OPENSTACK, {"control_plane.force": {"general-2": "all"}}))


@pytest.mark.parametrize(("is_deleted", "lasting"), [(False, ["/srv/a", "/srv/b"]), (True, [])])
def test_the_lasting_paths_of_a_node_of_0_2_come_from_its_stored_script(is_deleted, lasting):
    script = Script.packaged("distributions/kubernetes/scripts/helper.sh", LASTING="/srv/a /srv/b")
    earlier = declare(lambda: OnDeleteStep("prod-ann:leave", "ann", [], script) and None)
    record = {"cloud": "prod", "name": "ann", "is_given": False, "volumes": {"a": {"deleted": is_deleted}}}
    assert declare(lambda: lasting_paths_of_0_2(record), earlier).result == lasting
