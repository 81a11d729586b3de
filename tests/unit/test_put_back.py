"""After a run that was refused, interrupted or partial, the next one replaces only what is asked."""

import copy
from dataclasses import replace

import pytest

from rackwright import ConfigError
from rackwright.state import node_records
from tests.unit.configs import EXISTING, edited
from tests.unit.engine import Engine, NotTargeted
from tests.unit.test_edit_sequences import START, running

REPLACED = edited(START, {"pools.work.replace": {"b": 1}})
WITHOUT_B = edited(START, {"pools.work.nodes": ["a"]})
AGAIN = edited(START, {"pools.work.replace": {"b": 2}})


@pytest.fixture
def engine():
    return copy.deepcopy(running())


def listed(engine):
    return sorted(record["name"] for record in node_records.listed(engine.outputs()).values())


def replaced_by(engine, config):
    before = engine.server_ids()
    engine.up(config)
    return sorted(name for name, each in engine.server_ids().items() if before.get(name, each) != each)


def as_left_by_0_2(engine):
    engine.forget(":ledger", ":trigger", ":parent", ":asked:replace:1")


@pytest.mark.parametrize("without", [WITHOUT_B, edited(START, {"pools": {}})], ids=["node", "pool"])
def test_a_node_whose_removal_is_refused_stays_listed_and_is_not_replaced(engine, without):
    engine.up(REPLACED)
    for _ in range(2):
        engine.up_until(without, "delete prod-b:leave")
        assert "b" in listed(engine)
    assert replaced_by(engine, REPLACED) == []
    assert engine.up(REPLACED) == []


def test_a_removed_node_is_no_longer_listed(engine):
    engine.up(WITHOUT_B)
    assert listed(engine) == ["a", "control-1"]
    assert engine.up(WITHOUT_B) == []


def test_a_replacement_that_stops_before_the_join_is_not_repeated_or_undone(engine):
    engine.up_until(REPLACED, "create prod-b:join")
    for config in START, REPLACED:
        resumed = copy.deepcopy(engine)
        assert replaced_by(resumed, config) == []
        assert resumed.up(config) == []
    assert replaced_by(engine, AGAIN) == ["prod-b"]


def test_a_refused_replacement_can_be_taken_back_or_tried_again(engine):
    engine.up_until(REPLACED, "delete-to-replace prod-b:leave")
    assert replaced_by(copy.deepcopy(engine), START) == []
    assert replaced_by(engine, REPLACED) == ["prod-b"]


def test_taking_a_node_out_of_replace_counts_once_that_run_has_finished(engine):
    engine.up(REPLACED)
    engine.up_until(edited(START, {"pools.work.nodes": ["b"]}), "delete prod-a:leave")
    assert replaced_by(engine, REPLACED) == []
    engine.up(START)
    engine.up_until(REPLACED, "delete-to-replace prod-b:leave")
    assert replaced_by(engine, REPLACED) == ["prod-b"]


def test_an_existing_host_is_not_reset_twice():
    engine, asked = Engine(), edited(EXISTING, {"pools.work.replace": ["left"]})
    engine.up(EXISTING)
    engine.up_until(asked, "create racks-left:join")
    assert "create racks-left:claim" not in map(repr, engine.up(EXISTING))


@pytest.mark.parametrize("stop", ["delete prod-b:leave", "create prod-b:join"])
def test_a_trigger_that_0_2_has_lost_replaces_nothing_and_is_set_anew(engine, stop):
    engine.up(REPLACED)
    engine.up_until(WITHOUT_B if "leave" in stop else AGAIN, stop)
    as_left_by_0_2(engine)
    assert replaced_by(engine, REPLACED) == []
    assert any("lost track of when b was replaced" in each for each in engine.warnings)
    with pytest.raises(ConfigError, match="until the preview is empty"):
        engine.plan(AGAIN)
    assert replaced_by(engine, REPLACED) == []
    assert engine.up(REPLACED) == []
    assert replaced_by(engine, AGAIN) == ["prod-b"]


def test_a_lost_trigger_is_remembered_through_another_refused_removal(engine):
    engine.up(REPLACED)
    engine.up_until(WITHOUT_B, "delete prod-b:leave")
    as_left_by_0_2(engine)
    engine.up_until(WITHOUT_B, "delete prod-b:leave")
    assert replaced_by(engine, REPLACED) == []


def test_a_whole_state_of_0_2_needs_no_mending(engine):
    engine.up(REPLACED)
    as_left_by_0_2(engine)
    assert {each.kind for each in engine.up(REPLACED)} == {"create"}
    assert engine.warnings == []
    assert replaced_by(engine, AGAIN) == ["prod-b"]


def test_the_successor_of_a_server_that_failed_to_start_is_left_alone():
    engine = Engine()
    engine.up_until(START, "create prod-b:first-contact")
    server = engine.named("prod-b")
    engine.state[server.urn] = replace(server, outputs=server.outputs | {"powerState": "error"})
    assert replaced_by(engine, START) == ["prod-b"]
    assert engine.up(START) == []


def test_a_targeted_run_is_refused_while_a_node_is_due(engine):
    with pytest.raises(NotTargeted, match="prod-b"):
        engine.plan(REPLACED, targets=["prod-b"])
    engine.up_until(REPLACED, "delete-to-replace prod-b:leave")
    with pytest.raises(ConfigError, match=r"b: it is due to be replaced.*--target"):
        engine.plan(REPLACED, targets=["prod-b"])
    engine.up(REPLACED)
    assert {each.kind for each in engine.plan(REPLACED, targets=["prod-b"])} == {"same"}
