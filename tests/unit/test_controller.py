"""The controller as a program, and those of its decisions that need no cluster."""

import json
import os
import subprocess
import sys
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rackwright.cluster.forcing import GuardName
from rackwright_controller.backup.restore import Condition, guard_restore
from rackwright_controller.errors import Failure
from rackwright_controller.facts import Unknown
from rackwright_controller.guards import RISKS, Guard, LocalVolume, guard_volumes
from rackwright_controller.kubeadm.converge import check_upgrade
from rackwright_controller.kubernetes import placement
from rackwright_controller.kubernetes.labels import LabelsAndTaints
from rackwright_controller.kubernetes.objects import Node, PersistentVolume, Pod
from rackwright_controller.log import Log
from rackwright_controller.process import run_process
from rackwright_controller.step import is_whole_destroy

REQUEST = {
    "version": 1,
    "operation": "backup.snapshot",
    "step": "prod:backup",
    "subject": "control",
    "access": {},
    "handover": "",
    "is_stored": False,
    "arguments": {"nodes": ["hush-node"], "program": "backup"},
    "secret_arguments": ["nodes"],
}


def controller(request, *options):
    command = [sys.executable, *options, "-m", "rackwright_controller"]
    done = subprocess.run(command, input=json.dumps(request), capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    return done.stderr


def test_a_failure_names_step_cause_and_advice_and_masks_secrets():
    assert controller(REQUEST).splitlines() == [
        "Step prod:backup failed on control: this step has no login for [secret].",
        "What to do: Put it back in the config. Then run pulumi up again.",
    ]


@pytest.mark.parametrize("change", [{"version": 2}, {"operation": "kubeadm.fly"}, {"operation": "os.system"}])
def test_a_request_of_a_later_release_asks_for_an_upgrade(change):
    assert "Upgrade the rackwright package" in controller(REQUEST | change)


@pytest.mark.parametrize("package", ["kubeadm", "kubespray", "openshift"])
def test_it_loads_neither_pulumi_nor_the_library(package):
    lines = controller(REQUEST | {"operation": f"{package}.leave"}, "-X", "importtime").splitlines()
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
    assert "rackwright_controller" in loaded
    assert not loaded & {"pulumi", "rackwright"}


def test_secrets_are_masked_line_by_line_and_as_json_has_them():
    log = Log()
    log.hide('a.*b\n  say "c"', "a.*bcd")
    assert log.masked(r'a.*bcd, a.*b, axb, "say \"c\""') == '[secret], [secret], axb, "[secret]"'


def test_an_unknown_fact_cannot_be_mistaken_for_an_answer():
    with pytest.raises(TypeError, match="neither true nor false"):
        bool(Unknown("it timed out"))


def test_the_setting_offers_every_guard_and_each_has_its_risk():
    assert set(get_args(GuardName)) == set(Guard) == set(RISKS)


@pytest.mark.parametrize(
    ("command", "is_whole"),
    [
        ("destroy --yes", True),
        ("-C infra down -s prod", True),
        ("destroy --target urn", False),
        ("destroy --exclude-protected", False),
        ("up --stack destroy", False),
        ("refresh", False),
    ],
)
def test_only_a_destroy_of_the_whole_stack_counts_as_one(command, is_whole):
    assert is_whole_destroy(command.split()) is is_whole


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(st.sampled_from("abc"), st.sampled_from(Condition), min_size=1), st.data())
def test_a_restore_that_is_unsure_of_anything_refuses(conditions, data):
    assert bool(guard_restore(conditions, "id")) == (Condition.SERVING in conditions.values())
    assert {each.node for each in guard_restore(conditions, Unknown("no"))} == conditions.keys()
    silent = data.draw(st.sampled_from(sorted(conditions)))
    objections = guard_restore(conditions | {silent: Unknown("it does not answer")}, "id")
    assert [each.guard for each in objections if each.node == silent] == [Guard.UNREACHABLE]


@pytest.mark.parametrize(
    ("path", "is_lost"),
    [
        ("/srv/data", False),
        ("/srv/data/db", False),
        ("/srv/database", True),
        ("/srv/data/../db", True),
        (None, True),
    ],
)
def test_only_a_path_inside_a_lasting_one_outlives_the_machine(path, is_lost):
    assert bool(guard_volumes("ann", [LocalVolume("default/db", path)], ["/srv/data"])) is is_lost


def affinity(key, value):
    return {
        "required": {
            "nodeSelectorTerms": [{"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]}]
        }
    }


@pytest.mark.parametrize(
    ("spec", "is_local"),
    [
        ({"local": {"path": "/db"}, "nodeAffinity": affinity("kubernetes.io/hostname", "ann")}, True),
        ({"local": {"path": "/db"}, "nodeAffinity": affinity("kubernetes.io/hostname", "bob")}, False),
        ({"local": {"path": "/db"}, "nodeAffinity": affinity("zone", "east")}, True),
        ({"hostPath": {"path": "/db"}}, True),
        ({"csi": {}, "nodeAffinity": affinity("topology.topolvm.io/node", "ann")}, True),
        ({"csi": {}, "nodeAffinity": affinity("zone", "east")}, False),
        ({"nfs": {"path": "/db"}}, False),
    ],
)
def test_which_volumes_lie_on_a_node(spec, is_local):
    claimed = spec | {"claimRef": {"namespace": "shop", "name": "db"}}
    volume = PersistentVolume(metadata={"name": "pv"}, spec=claimed, status={"phase": "Bound"})
    user = Pod(
        metadata={"name": "db", "namespace": "shop"},
        spec={"volumes": [{"persistentVolumeClaim": {"claimName": "db"}}]},
        status={"phase": "Running"},
    )
    found = placement.local_volumes([volume], "ann", {"zone": "east"}, [user])
    assert [each.name for each in found] == ["shop/db"] * is_local


def test_only_our_own_labels_and_taints_are_taken_off_a_node():
    ours = {"rackwright/labels": "old=1 kept=1", "rackwright/taints": "old=:NoSchedule"}
    theirs = {"key": "theirs", "effect": "NoExecute", "timeAdded": "2026-01-01T00:00:00Z"}
    node = Node(
        metadata={"name": "ann", "annotations": ours},
        spec={"taints": [{"key": "old", "effect": "NoSchedule"}, theirs]},
        status={},
    )
    patch = LabelsAndTaints(labels={"kept": "2"}, taints=["new=a:NoSchedule"]).patch(node, {})
    assert patch["metadata"]["labels"] == {"old": None, "kept": "2"}
    assert patch["spec"]["taints"] == [theirs, {"key": "new", "value": "a", "effect": "NoSchedule"}]


@pytest.mark.parametrize(
    ("live", "wanted"), [("1.34.3", "1.34.2"), ("1.34.3", "1.36.0"), ("1.34.3", "1.33.9"), ("", "1.34.3")]
)
def test_an_upgrade_never_goes_back_or_skips_or_guesses(live, wanted):
    check_upgrade("1.34.3", "1.35.0")
    with pytest.raises(Failure):
        check_upgrade(live, wanted)


def test_a_program_that_hangs_is_killed(tmp_path):
    os.mkfifo(tmp_path / "alive")
    alive = os.open(tmp_path / "alive", os.O_RDONLY | os.O_NONBLOCK)
    with pytest.raises(Failure) as failure:
        run_process(["sh", "-c", "exec sleep 9999 >alive"], "sleep", folder=tmp_path, stdin="", seconds=1)
    assert failure.value.cause == "sleep has not ended after 1 seconds"
    os.set_blocking(alive, True)
    with os.fdopen(alive) as pipe:
        assert pipe.read() == ""  # This waits until the program has closed its end.
