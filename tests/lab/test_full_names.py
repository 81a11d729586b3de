"""Kubernetes and Salt on existing hosts that go by their fully qualified names."""

import shutil

import pytest

from tests.lab.harness import OPERATORS, VERSION, await_boot, lab, on_host

pytestmark = [pytest.mark.scenario, pytest.mark.heavy]

CONTROL, WORKER, MASTER = "crown.full.test", "paw.full.test", "lead.full.test"
FAILS_ONCE = """
put /usr/local/sbin/kubeadm '#!/bin/sh
/usr/bin/kubeadm "$@" || exit
[ "$1" != join ] || ! mkdir /var/tmp/failed-once 2>/dev/null' 755
"""


@pytest.fixture(scope="module")
def stack(new_stack, new_host, key):
    hosts = {name: new_host(name) for name in (CONTROL, WORKER, MASTER)}
    for name in hosts:
        await_boot(name)
    stack = new_stack("full")
    stack.configure(
        {
            "name": "full",
            "existing_hosts": {"hosts": hosts, "ssh": {"private_key": {"file": str(key)}}},
            "kubeadm": {"version": VERSION},
            "control_plane": {
                "nodes": CONTROL.upper(),
                "run_workloads": True,
                "allow_from": OPERATORS,
                "endpoint": {"kind": "external", "address": hosts[CONTROL]["address"]},
            },
            "pools": {"work": {"nodes": WORKER, "before_join": {"name": "flaky", "script": FAILS_ONCE}}},
            "salt_master": {"node": MASTER, "allow_from": OPERATORS, "enrol": {CONTROL: "kubernetes"}},
        }
    )
    return stack


def test_nodes_and_minions_have_those_names_and_a_failed_join_is_tried_again(stack):
    assert f"trying {WORKER} once more" in stack.up()
    assert stack.ready_nodes() == [CONTROL, WORKER]
    assert on_host(MASTER, "salt -N kubernetes --out=txt test.ping") == f"{CONTROL}: True"
    assert WORKER in stack.status()


def test_ssh_works_from_any_folder(stack, key, tmp_path):
    stack.rackwright("ssh-config", tmp_path)
    shutil.copy(key, tmp_path / "ssh_key")
    assert lab("exec", "--", "ssh", "-F", tmp_path / "ssh_config", WORKER, "echo", "in", cwd="/") == "in\n"


def test_a_review_names_the_setting_that_restarts_the_only_api_server(stack):
    with stack.edited({"kubeadm.api_names": "k8s.full.test", "control_plane.allow_from": "0.0.0.0/0"}):
        risky = stack.rackwright("review").partition("**Risky**")[2].partition("**Other")[0]
    assert "restarts the only API server" in risky
    assert "(changed: `api_names`)" in risky
    assert f"opens 6443/tcp on `{CONTROL}` to everyone (changed: `allow_from`)" in risky


def test_kubeadm_refuses_a_bad_value_before_the_node_changes(stack):
    with stack.edited({"kubeadm.cluster_configuration": {"encryptionAlgorithm": "ROT13"}}):
        assert "kubeadm refuses its configuration, and has changed nothing" in stack.up(fails=True)
    assert "begun" not in on_host(CONTROL, "cat /var/lib/rackwright/applied")


def test_the_worker_is_removed(stack):
    stack.edit({"pools": None})
    stack.up()
    assert stack.ready_nodes() == [CONTROL]
