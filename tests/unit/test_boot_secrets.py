"""What a machine's user data, and the record of it, give away."""

import copy
from dataclasses import replace

import pytest
import yaml

from rackwright.clouds import boot_record
from rackwright.state.history import plain_digest
from rackwright.state.root_secret import RootSecret
from tests.unit.configs import edited
from tests.unit.engine import Engine
from tests.unit.mocks import Declared, built, declare
from tests.unit.test_edit_sequences import START

CLOUD_INIT = {"password": "hunter2"}
ON_OPENSTACK = edited(START, {"pools.work.cloud_init": CLOUD_INIT})
ON_EQUINIX = edited(
    ON_OPENSTACK,
    {
        "openstack": None,
        "equinix_metal": {"metro": "am"},
        "control_plane.endpoint": "bastion",
        "bastion": {"size": "small", "allow_from": "198.51.100.0/24"},
        "pools.work.volumes": None,
    },
)
each_cloud = pytest.mark.parametrize("config", [ON_OPENSTACK, ON_EQUINIX], ids=["openstack", "equinix"])


def booted_key(engine):
    user_data = engine.servers[engine.server_ids()["prod-b"]]["userData"]
    return yaml.safe_load(user_data)["ssh_keys"]["ecdsa_public"]


def first_contact_trusts(engine, key):
    return key in Declared.unpacked(engine.named("prod-b:first-contact").staged)


@each_cloud
def test_every_machine_of_a_node_gets_its_own_first_host_key(config):
    engine, keys = Engine(), []
    replaced = [edited(config, {"pools.work.replace": {"b": times}}) for times in (1, 2)]
    for each in config, *replaced, edited(config, {"pools.work.nodes": ["a"]}), config:
        engine.up(each)
        if "b" in each["pools"]["work"]["nodes"]:
            keys.append(booted_key(engine))
            assert first_contact_trusts(engine, keys[-1])
    assert len(set(keys)) == 4


@each_cloud
def test_a_later_run_makes_first_contact_with_the_key_that_the_machine_has(config):
    engine = Engine()
    engine.up_until(config, "create prod-b:first-contact")
    engine.up(config)
    assert first_contact_trusts(engine, booted_key(engine))


@each_cloud
def test_no_plain_digest_of_cloud_init_is_in_clear(config):
    graph = built(config)
    assert [name for name, each in graph.items() if plain_digest(CLOUD_INIT, 8) in each.visible] == []


def test_a_plain_record_on_a_running_server_is_keyed_in_place_and_still_tells_what_changed():
    engine = Engine()
    engine.up(ON_OPENSTACK)
    server = engine.named("prod-b")
    metadata = server.inputs["metadata"]
    others = [each for each in metadata["rackwright-boot"].split() if not each.startswith("cloud_init=")]
    plain = {"rackwright-boot": " ".join([f"cloud_init={plain_digest(CLOUD_INIT, 8)}", *others])}
    engine.state[server.urn] = replace(
        server, inputs=server.inputs | {"metadata": plain}, outputs=server.outputs | {"metadata": plain}
    )

    with_edit = copy.deepcopy(engine)
    with_edit.up(edited(ON_OPENSTACK, {"pools.work.cloud_init": {"password": "other"}}))
    assert any(each.startswith("b is out of date (cloud_init)") for each in with_edit.warnings)

    assert (list(map(repr, engine.up(ON_OPENSTACK))), engine.warnings) == (["update prod-b"], [])
    assert engine.named("prod-b").inputs["metadata"] == {"rackwright-boot": metadata["rackwright-boot"]}
    assert engine.up(ON_OPENSTACK) == []


def test_the_longest_record_fits_a_servers_metadata():
    names = (
        "image network ssh anti_affinity size zone cloud_init networks root_volume config_drive key_name user"
    )
    graph = declare(lambda: boot_record.keyed(RootSecret("seed", None), dict.fromkeys(names.split(), "set")))
    assert len(graph.result) <= 255
