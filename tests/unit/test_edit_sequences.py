"""Random edits, with refusals and interruptions between them, on a model of the engine."""

import copy
import functools
from collections import Counter

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from rackwright import ConfigError
from rackwright.state import node_records
from tests.unit.configs import edited
from tests.unit.engine import Engine

DATA = {"size_gb": 1, "mount": "/srv/data"}
START = {
    "name": "prod",
    "openstack": {"image": "debian-12"},
    "control_plane": {"size": "small", "allow_from": "198.51.100.0/24"},
    "pools": {"work": {"size": "small", "nodes": ["a", "b"], "volumes": {"data": DATA}}},
}
NODES = "a", "b", "c"


def toggle_node(pool, node):
    pool["nodes"] = sorted(set(pool["nodes"]) ^ {node})
    pool.get("replace", {}).pop(node, None)


def replace_node(pool, node):
    if node in pool["nodes"]:
        pool.setdefault("replace", {})[node] = pool.get("replace", {}).get(node, 0) + 1


def clear_replace(pool, node):
    pool["replace"] = {}


def raise_generation(pool, node):
    pool["generation"] = pool.get("generation", 1) + 1


def reset_generation(pool, node):
    pool["generation"] = 1


def rename_volume(pool, node):
    pool["volumes"] = {"other" if "data" in pool["volumes"] else "data": DATA}


EDITS = toggle_node, replace_node, clear_replace, raise_generation, reset_generation, rename_volume
edits = st.lists(st.tuples(st.sampled_from(EDITS), st.sampled_from(NODES)), min_size=1, max_size=3)
# A failed attempt is stopped by the first leave, or after a share of its operations.
failures = st.tuples(edits, st.booleans(), st.just("refused") | st.integers(1, 99))
rounds = st.tuples(edits, st.lists(failures, min_size=1, max_size=2), st.integers(0, 5).map(lambda n: n == 5))


def with_edits(config, changes, is_forced):
    config = copy.deepcopy(config)
    for change, node in changes:
        change(config["pools"]["work"], node)
    return edited(config, {"control_plane.force": dict.fromkeys(NODES if is_forced else (), "volumes")})


def stop_of(operations, how):
    """How many operations are done when the run stops. No guard is left to refuse in its last wave."""
    changing = [
        index for index, each in enumerate(operations) if each.kind != "same" and not each.is_in_last_wave
    ]
    if how == "refused":
        leaves = (index for index in changing if operations[index].resource.name.endswith(":leave"))
        return next((index for index in leaves if operations[index].kind.startswith("delete")), 0)
    return changing[len(changing) * how // 100] if changing else 0


@functools.cache
def running():
    engine = Engine()
    engine.up(START)
    return engine


class Operator:
    """Runs Pulumi, and after each run checks what must always hold."""

    def __init__(self):
        self.engine, self.config = copy.deepcopy(running()), START
        self.kept = set(self.engine.volumes)
        self.joined = set(self.engine.servers)

    def check(self):
        engine = self.engine
        self.kept |= engine.volumes.keys()
        assert self.kept == engine.volumes.keys(), "a kept volume was deleted"
        names = Counter(each["name"] for each in engine.volumes.values())
        assert max(names.values()) == 1, "a kept volume has an empty twin"
        listed = {record["id"] for record in node_records.listed(engine.outputs()).values()}
        self.joined |= listed
        assert self.joined & engine.servers.keys() <= listed, "a running node is no longer listed"

    def finish(self, config):
        self.engine.up(config)
        self.config = config
        self.check()

    def edit(self, changes):
        before, was = self.engine.server_ids(), self.config["pools"]["work"]
        self.finish(with_edits(self.config, changes, is_forced=True))
        after, now = self.engine.server_ids(), self.config["pools"]["work"]
        for node in set(was["nodes"]) & set(now["nodes"]):
            is_asked = now.get("generation", 1) > was.get("generation", 1)
            is_asked |= now.get("replace", {}).get(node, 0) > was.get("replace", {}).get(node, 0)
            assert (after[f"prod-{node}"] != before[f"prod-{node}"]) == is_asked

    def fail(self, config, how):
        try:
            operations = self.engine.plan(config)
        except ConfigError:
            return
        self.engine.apply(operations[: stop_of(operations, how)])
        self.check()

    def put_back(self):
        wanted = {"prod-control-1", *(f"prod-{node}" for node in self.config["pools"]["work"]["nodes"])}
        before = {name: each for name, each in self.engine.server_ids().items() if name in wanted}
        # A volume that the failed run has attached needs force to go again.
        self.finish(with_edits(self.config, [], is_forced=True))
        after = self.engine.server_ids()
        assert after.keys() == wanted
        assert before.items() <= after.items(), "putting the config back has replaced a machine"


@settings(
    max_examples=12,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],  # shrinking a failure would take many minutes
)
@given(st.lists(rounds, min_size=2, max_size=3))
def test_putting_the_config_back_replaces_no_machine_and_no_kept_volume_gets_a_twin(history):
    operator = Operator()
    for changes, attempts, is_destroyed in history:
        operator.edit(changes)
        config = operator.config
        for more, is_forced, how in attempts:
            config = with_edits(config, more, is_forced)
            operator.fail(config, how)
        operator.put_back()
        if is_destroyed:
            operator.engine.destroy()
            operator.finish(operator.config)
    assert operator.engine.up(operator.config) == []
