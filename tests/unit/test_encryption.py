"""Changing the key of the Secrets, on simulated control nodes, with the run cut short at every point."""

import itertools
from types import SimpleNamespace
from unittest.mock import MagicMock, patch

import pytest

from rackwright_controller.errors import Failure
from rackwright_controller.handover import Handover
from rackwright_controller.kubeadm import key_file
from rackwright_controller.kubeadm.encryption import Encrypt
from rackwright_controller.kubeadm.key_file import NO_KEY, Key
from rackwright_controller.log import Log
from rackwright_controller.step import Step
from tests.unit.simulated_kubernetes import instant_time

NODES = ["a", "b", "c"]
OLD = Key("key-first-0", "old")


class Interrupted(BaseException):
    pass


class ControlNodes:
    """An API server reads its file only when it is asked a second time, and writes a Secret at each call."""

    def __init__(self, key, *, stop_at=None, refuses_writes=False, listing="end"):
        self.files = {node: [key] for node in NODES}
        self.loaded, self.asked = dict(self.files), set()
        self.secrets = {"first": key}
        self.calls, self.stop_at, self.refuses_writes, self.listing = 0, stop_at, refuses_writes, listing

    def call(self, node, scripts, function, *arguments):
        self.calls += 1
        if self.calls == self.stop_at:
            raise Interrupted
        self.secrets |= {f"by {each}": self.loaded[each][0] for each in NODES}
        answer = getattr(self, function)(node, *arguments)
        for keys in *self.loaded.values(), *self.files.values():
            assert set(self.secrets.values()) <= set(keys), "a Secret cannot be read"
        return answer

    succeeds = call

    def read_key_file(self, node):
        return key_file.render(self.files[node])

    def put_private(self, node, name, text):
        self.files[node] = key_file.parse(text, node)

    def has_loaded_key_file(self, node):
        self.asked ^= {node}
        if node not in self.asked:
            self.loaded[node] = self.files[node]
        return self.loaded[node] == self.files[node]

    def rewrite_secrets(self, node):
        if self.refuses_writes:
            raise Failure("a webhook refuses")
        self.secrets = dict.fromkeys(self.secrets, self.loaded[node][0])

    def keys_in_use(self, node):
        return " ".join([*(key.name for key in self.secrets.values()), self.listing])

    def run(self, encrypts, rotation, live=NODES):
        cluster = MagicMock()
        cluster.kubectl.api_node = "a"
        cluster.nodes.return_value = [SimpleNamespace(name=name, is_control=True) for name in live]
        operation = Encrypt(
            control_plane="control", control_nodes=NODES, encrypts=encrypts, rotation=rotation
        )
        with instant_time(), patch.object(Encrypt, "cluster", return_value=cluster):
            operation.run(Step(self, Handover({}), Log()))

    @property
    def only_key(self):
        (key,) = {*self.secrets.values(), *itertools.chain(*self.files.values())}
        return key


GOALS = {"key-": (True, ""), "key-spring-": (True, "spring"), "plain": (False, "")}


@pytest.mark.parametrize(("start", "first", "second"), list(itertools.product([OLD, NO_KEY], GOALS, GOALS)))
def test_every_secret_stays_readable_wherever_a_run_stops_and_whatever_is_asked_next(start, first, second):
    whole = ControlNodes(start)
    whole.run(*GOALS[first])
    assert whole.only_key.name.startswith(first)
    for stop_at in range(1, whole.calls + 1):
        nodes = ControlNodes(start, stop_at=stop_at)
        with pytest.raises(Interrupted):
            nodes.run(*GOALS[first])
        nodes.run(*GOALS[second])
        assert nodes.only_key.name.startswith(second)


def test_taking_the_rotation_out_of_the_config_keeps_the_key():
    nodes = ControlNodes(OLD)
    nodes.run(True, "spring")
    rotated = nodes.only_key
    nodes.run(True, "")
    assert nodes.only_key == rotated != OLD


@pytest.mark.parametrize("fault", [{"refuses_writes": True}, {"listing": ""}])
def test_the_old_key_stays_unless_etcd_shows_that_nothing_needs_it(fault):
    nodes = ControlNodes(OLD, **fault)
    with pytest.raises(Failure, match="the earlier keys are kept"):
        nodes.run(True, "spring")
    assert all(OLD in keys for keys in nodes.files.values())


def test_a_control_node_that_would_miss_the_key_refuses_the_rotation():
    nodes = ControlNodes(OLD)
    with pytest.raises(Failure, match="also has the control node dropped"):
        nodes.run(True, "spring", live=[*NODES, "dropped"])
    assert nodes.only_key == OLD


@pytest.mark.parametrize("text", ["", "{}", key_file.render([OLD]).replace('"secrets"', '"secrets", "pods"')])
def test_a_file_that_someone_has_edited_is_refused(text):
    with pytest.raises(Failure):
        key_file.parse(text, "a")
