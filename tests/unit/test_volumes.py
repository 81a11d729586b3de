"""Data volumes: which edits are refused, and which volume a node gets."""

import copy
from dataclasses import replace

import pytest

from rackwright import ConfigError
from rackwright.clouds.openstack.volumes import lasting_paths
from rackwright.model.node_plan import Volume
from tests.unit.configs import OPENSTACK, edited
from tests.unit.engine import Engine
from tests.unit.mocks import built, declare_stack, refusal, with_remote_steps
from tests.unit.test_edit_sequences import DATA, START, running

WITHOUT_B = edited(START, {"pools.work.nodes": ["a"]})
HIDING = [
    ({"data": DATA | {"mount": "/srv/other"}}, "volumes.data.mount: it is mounted at /srv/data on a"),
    ({"data": {"size_gb": 1}}, "volumes.data.mount: it is mounted at /srv/data on a"),
    ({"other": DATA}, "volumes.data: without it, this volume is detached from a"),
    ({}, "volumes.data: without it, this volume is detached from a"),
]


@pytest.fixture
def engine():
    return copy.deepcopy(running())


@pytest.mark.parametrize(("volumes", "cause"), HIDING)
@pytest.mark.parametrize("generation", [1, 2])
def test_an_edit_that_hides_data_is_refused(volumes, cause, generation):
    config = edited(START, {"pools.work.volumes": volumes, "pools.work.generation": generation})
    said = refusal(config, built(START))
    assert cause in said
    assert "force: {a: [volumes]}" in said


def test_it_takes_the_guard_volumes_to_force_it_for_each_node():
    def forced(force):
        return edited(START, {"pools.work.volumes": {}, "control_plane.force": force})

    assert "detached from b" in refusal(forced({"a": "volumes", "b": "drain"}), built(START))
    assert "prod-b:volume:data" not in declare_stack(forced({"a": "volumes", "b": "volumes"}), built(START))


def test_a_bastion_has_no_force_setting_and_names_the_variable():
    before = edited(OPENSTACK, {"bastion.volumes": {"data": DATA}})
    assert "RACKWRIGHT_FORCE_REMOVE=bastion" in refusal(OPENSTACK, built(before))


def test_the_mount_is_known_also_from_a_record_of_0_2():
    engine = Engine()
    with with_remote_steps():
        engine.up(START)
    for node in "ab":
        record = engine.named(f"prod-{node}:node")
        outputs = copy.deepcopy(record.outputs)
        del outputs["input"]["volumes"]["data"]["mount"]
        engine.state[record.urn] = replace(record, outputs=outputs)
    engine.plan(START)
    with pytest.raises(ConfigError, match="it is mounted at /srv/data on a"):
        engine.plan(edited(START, {"pools.work.volumes.data.mount": "/srv/other"}))


def test_only_what_outlives_the_node_is_lasting():
    mounts = {"/kept": False, "/gone": True, "/outer": False, "/outer/gone": True, "/gone/kept": False}
    volumes = {path: Volume(size_gb=1, mount=path, delete_with_node=goes) for path, goes in mounts.items()}
    assert lasting_paths(volumes) == ["/kept", "/gone/kept"]


@pytest.mark.parametrize("leave", [lambda engine: engine.up(WITHOUT_B), lambda engine: engine.destroy()])
def test_a_node_that_comes_back_gets_its_kept_volume(engine, leave):
    kept, volumes = engine.named("prod-b:volume:data").id, set(engine.volumes)
    leave(engine)
    engine.up(START)
    assert engine.named("prod-b:attachment:data").inputs["volumeId"] == kept
    assert engine.volumes.keys() == volumes
    assert engine.up(START) == []


@pytest.mark.parametrize(
    ("found", "cause"),
    [
        ([{"status": "in-use"}], "exists, but is in-use. If another stack has the same name"),
        ([{"size": 5}], "has 5 GB and cannot shrink"),
        ([{}, {"id": "twin"}], "2 kept volumes are named prod-b-data"),
    ],
)
def test_a_kept_volume_that_cannot_be_attached_is_refused(engine, found, cause):
    kept = engine.named("prod-b:volume:data").id
    engine.up(WITHOUT_B)
    volumes = [engine.volumes[kept] | each for each in found]
    engine.volumes |= {each["id"]: each for each in volumes}
    with pytest.raises(ConfigError, match=cause):
        engine.plan(START)


def test_someone_elses_volume_of_that_name_is_left_alone(engine):
    kept = engine.named("prod-b:volume:data").id
    engine.up(WITHOUT_B)
    engine.volumes[kept]["description"] = "Not ours"
    engine.up(START)
    assert engine.named("prod-b:volume:data").id != kept


def test_a_twin_that_an_earlier_release_has_left_is_reported(engine):
    engine.volumes["orphan"] = engine.volumes[engine.named("prod-b:volume:data").id] | {"id": "orphan"}
    assert engine.up(START) == []
    assert ["another named prod-b-data (orphan)" in each for each in engine.warnings] == [True]
