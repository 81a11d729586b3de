"""What a node's steps keep in the state, and which of them a node has."""

import json
from pathlib import Path

import pytest
from google.protobuf.json_format import MessageToDict

from rackwright.remote.meaning import LOG_PREFIX, REVIEW_VARIABLE
from tests.unit.configs import EXISTING, OPENSTACK, SWARM, edited
from tests.unit.mocks import HOST_KEY, built, declare_stack, revealed, with_remote_steps


def stored_input(step):
    return revealed(MessageToDict(step.request.object))["stdin"]


def key_steps(graph):
    return [name for name in graph if name.endswith(":keys")]


@pytest.mark.parametrize(
    ("config", "node", "steps"),
    [
        (OPENSTACK, "prod-general-1", ["first-contact", "prepare", "join"]),
        (EXISTING, "racks-left", ["claim", "firewall", "prepare", "join"]),
        (SWARM, "grid-w1", ["claim", "firewall", "prepare", "join"]),
    ],
)
def test_a_nodes_steps_store_a_path_that_is_gone_after_the_run(config, node, steps):
    graph = built(config)
    for step in (graph[f"{node}:{each}"] for each in steps):
        path, notes = stored_input(step).splitlines()
        assert len(notes) < 600
        assert "HostKeyAlias" in step.inputs["stdin"]
        assert not Path(path).parent.exists()
        assert not step.request.stackTrace.frames


def test_a_relayed_step_pins_both_hops():
    program = built(OPENSTACK)["prod-general-1:prepare"].inputs["stdin"]
    for text in f"general-1 {HOST_KEY}", f"bastion {HOST_KEY}", "ProxyJump bastion":
        assert text in program


@pytest.mark.parametrize("config", [OPENSTACK, EXISTING])
def test_the_steps_of_an_earlier_release_stay_as_they_are(config):
    with with_remote_steps():
        earlier = declare_stack(config)
    now = declare_stack(config, earlier)
    assert now.changes_since(earlier) == {}
    assert now.urns == earlier.urns


def test_keys_get_a_step_with_their_first_edit_and_keep_it(monkeypatch):
    first = built(OPENSTACK)
    assert key_steps(first) == key_steps(declare_stack(OPENSTACK, first)) == []
    monkeypatch.setenv(REVIEW_VARIABLE, "1")
    with_key = declare_stack(edited(OPENSTACK, {"openstack.ssh.public_keys": HOST_KEY}), first)
    logged = [json.loads(line.removeprefix(LOG_PREFIX)) for line in with_key.infos if ":keys" in line]
    assert {each["meaning"]["create"] for each in logged} == {"changes the SSH keys of {}"}
    assert len(key_steps(with_key)) == len(with_key.of_type("Instance"))
    assert sorted(key_steps(declare_stack(OPENSTACK, with_key))) == sorted(key_steps(with_key))


def test_a_revoked_key_is_removed_in_the_first_run():
    graph = declare_stack(edited(EXISTING, {"existing_hosts.ssh.revoked_keys": HOST_KEY}))
    assert "IS_EDITED=true" in graph["racks-left:keys"].inputs["stdin"]
