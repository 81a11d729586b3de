"""Real Ansible runs a small project in Kubespray's place. Each test takes it as the one before left it."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
import yaml

from rackwright_lab import control
from rackwright_lab.awx.api import PASSWORD, USER, Awx
from rackwright_lab.build import debian
from rackwright_lab.requirements import Requirements
from tests.lab import kubesprays, released, stores
from tests.lab.harness import (
    OPERATORS,
    await_boot,
    eventually,
    inventory,
    lab,
    local_volume,
    on_host,
    run,
    server_ids,
)

pytestmark = pytest.mark.long

OWN = "hush {{ 7 * 7 }} 'quoted'"


@pytest.fixture(scope="module")
def project(site, tmp_path_factory):
    folder = shutil.copytree(Path(__file__).parent / "playbooks", tmp_path_factory.mktemp("git") / "project")
    for command in ["init", "-q"], ["add", "."], ["commit", "-qm", "Start"], ["tag", "v1"]:
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", *command, cwd=folder)
    with kubesprays.api(tmp_path_factory.mktemp("api")) as variables:
        yield {"repository": f"file://{folder}", "revision": "v1", "variables": variables}


@pytest.fixture(scope="module")
def awx(site):
    with tempfile.TemporaryDirectory() as folder:
        awx = Awx(Path(folder))
        with stores.serve(awx.app) as awx.url:
            yield awx


@pytest.fixture(scope="module")
def before(cloud):
    return inventory(cloud)


@pytest.fixture(scope="module")
def stack(before, project, new_stack, key):
    control.call("provide", requirements=Requirements(images=("flatcar-stable",)))
    stack = new_stack("spray")
    small = {
        "size": "m1.small",
        "volumes": {"data": {"size_gb": 1, "mount": "/var/lib/data", "delete_with_node": True}},
    }
    stack.configure(
        {
            "program": "kubespray",
            "name": "spray",
            "openstack": {
                "image": "flatcar-stable",
                "ssh": {"public_keys": key.with_suffix(".pub").read_text()},
            },
            "bastion": {"size": "m1.small", "image": "debian-12", "allow_from": OPERATORS},
            "kubespray": project | {"version": "1.34.3", "secret_variables": {"own": OWN}},
            "control_plane": small | {"count": 1, "endpoint": "bastion"},
            "pools": {
                "general": small | {"nodes": ["ann"]},
                "plain": {"size": "m1.small", "image": "debian-12", "nodes": ["pat"], "volumes": {}},
            },
        }
    )
    return stack


def runs(node):
    """Since the last call."""
    return [
        json.loads(line)
        for line in on_host(node, "touch /var/lib/runs; cat /var/lib/runs; rm /var/lib/runs").splitlines()
    ]


def played(node):
    return [(each["playbook"], *each["hosts"]) for each in runs(f"spray-{node}")]


def test_one_run_forms_the_control_plane_and_each_pool_has_its_own(stack, cloud):
    said = stack.up()
    (formed,), (scaled,) = runs("spray-control-1"), runs("spray-ann")
    assert (formed["playbook"], formed["version"], formed["own"], formed["ca"]) == (
        "cluster",
        "1.34.3",
        OWN,
        "-----BEGIN",
    )
    assert (scaled["playbook"], scaled["hosts"]) == ("scale", ["spray-ann"])
    assert scaled["upstream"] == formed["upstream"] != []
    assert scaled["first"] == stack.outputs()["control_nodes"]["control-1"]
    assert played("pat") == [("scale", "spray-pat")]
    assert "scale.yml: Record the run" in said
    assert "hush-admin" in stack.outputs()["kubeconfig"]
    shown = said + stack.state_in_clear() + stack.outputs()["inventory"]
    assert [each for each in ("hush", formed["secret"]) if each in shown] == []
    metadata = cloud.get_server("spray-ann").metadata
    assert (metadata["kubernetes.cluster.name"], metadata["kubernetes_cluster_role"]) == ("spray", "node")
    assert stack.changes() == {}


def test_flatcar_is_set_up_by_ignition(stack):
    assert (
        run(
            debian.ignition.path / "ignition-validate",
            "-",
            input=on_host("spray-ann", "cat /usr/lib/ignition/user.ign"),
            both=True,
        )
        == ""
    )
    assert on_host("spray-ann", "systemctl is-enabled locksmithd || true") == "masked"
    assert "Read-only" in on_host("spray-ann", "touch /usr/x 2>&1 || true")
    assert on_host(
        "spray-ann", "findmnt -no FSTYPE /var/lib/data; hostname; ls /etc/ssh | grep -c ecdsa || true"
    ).split() == ["ext4", "ann", "0"]


def test_the_exported_inventory_reaches_every_host_and_pins_its_key(stack, key):
    def ping(text, **options):
        (stack.folder / "inventory.yaml").write_text(text)
        script = f"ssh-add -q {key}; ANSIBLE_HOME=$PWD ANSIBLE_SSH_ARGS= ANSIBLE_HOST_KEY_CHECKING=False"
        script += " exec $0 k8s_cluster -i inventory.yaml -m raw -a whoami"
        return run(
            "ssh-agent",
            "sh",
            "-c",
            script,
            Path(sys.executable).parent / "ansible",
            cwd=stack.folder,
            **options,
        )

    text = stack.outputs()["inventory"]
    assert sorted(line for line in ping(text).split() if line in ("core", "debian")) == [
        "core",
        "core",
        "debian",
    ]
    pins = dict(line.split(" ", 1) for line in stack.outputs()["known_hosts"].splitlines())
    wrong = json.dumps(yaml.safe_load(text)).replace(pins["ann"], pins["pat"])
    assert "Host key verification failed" in ping(wrong, fails=True)


def test_a_label_is_put_back_and_a_strange_member_of_etcd_is_named(stack):
    assert stack.drift() == []
    kubesprays.kubectl("label", "node", "spray-ann", "rackwright/pool-", "etcd-member=7")
    stranger = "spray-control: etcd has the member spray-ann, which the stack does not declare"
    assert stack.drift() == ["ann: it lacks the label rackwright/pool=general", stranger]
    kubesprays.kubectl("label", "node", "spray-ann", "etcd-member-")
    assert "Everything has been put back" in stack.rackwright("repair", "--yes")


def test_a_failed_task_is_named_and_growing_goes_on(stack):
    trap = {
        "name": "trap",
        "script": '[[ $HOSTNAME != bob ]] || echo "$OWN" >/etc/broken',
        "secrets": {"OWN": OWN},
    }
    stack.edit({"pools.general.nodes": ["ann", "bob"], "pools.general.before_join": trap})
    said = stack.up(fails=True)
    assert "in scale.yml, the task 'Record the run' failed on spray-bob" in said
    assert "no room for [secret]" in said
    on_host("spray-bob", "rm /etc/broken /var/lib/runs")
    stack.up()
    assert [played(node) for node in ("bob", "ann", "pat", "control-1")] == [
        [("scale", "spray-bob")],
        [],
        [],
        [],
    ]


def test_a_node_that_holds_a_bound_volume_is_kept(stack, cloud):
    servers = server_ids(cloud, "spray-")
    volume = local_volume("ledger", "spray-ann")
    volume["spec"]["claimRef"] = {"namespace": "default", "name": "ledger"}
    kubesprays.kubectl("create", "-f", "-", input=json.dumps(volume))
    kubesprays.set_status("pv", "ledger", {"phase": "Bound"})
    with stack.edited({"pools.general.nodes": ["bob"]}):
        assert "holds the data of these claims: default/ledger" in stack.up(fails=True)
    kubesprays.kubectl("delete", "pv", "ledger")
    assert server_ids(cloud, "spray-") == servers
    assert played("control-1") == []


def test_an_upgrade_and_the_removal_of_a_living_and_a_dead_node(stack, cloud):
    lab("host", "kill", "spray-pat")
    kubesprays.set_status("node", "spray-pat", {"conditions": [{"type": "Ready", "status": "Unknown"}]})
    stack.edit({"kubespray.version": "1.35.4", "pools.general.nodes": ["bob"], "pools.plain": None})
    stack.up()
    upgraded, *removed = runs("spray-control-1")
    assert (upgraded["playbook"], upgraded["version"]) == ("upgrade-cluster", "1.35.4")
    assert {each["node"]: each["reset"] for each in removed} == {"spray-ann": True, "spray-pat": False}
    assert played("bob") == [("upgrade-cluster", "spray-bob")]
    assert sorted(server_ids(cloud, "spray-")) == ["bastion", "bob", "control-1"]


def test_through_awx_the_control_plane_grows_and_a_label_changes(stack, awx):
    stack.edit(
        {
            "kubespray.awx": {"address": awx.url, "username": USER, "password": PASSWORD},
            "control_plane.count": None,
            "control_plane.nodes": ["alpha", "beta", "control-1"],
            "pools.general.labels": {"tier": "front"},
        }
    )
    assert "cluster.yml: Record the run" in stack.up()
    (grown,), (marked,) = runs("spray-alpha"), runs("spray-bob")
    assert (grown["control"][0], len(grown["control"]), grown["own"], grown["ca"]) == (
        "spray-control-1",
        3,
        OWN,
        "-----BEGIN",
    )
    assert (sorted(marked["tags"]), marked["labels"]["tier"]) == (["node-label", "node-taint"], "front")
    kinds = awx.store.kinds
    assert all("openstack" in json.loads(each["variables"]) for each in kinds["hosts"].values())
    assert len(kinds["hosts"]) == 4
    in_clear = json.dumps(
        [kinds[kind] for kind in ("inventories", "hosts", "job_templates", "inventory_sources")]
        + [each.get("extra_vars") for each in kinds["jobs"].values()]
    )
    assert [each for each in ("hush", grown["secret"]) if each in in_clear] == []
    assert kinds["tokens"] == {}


def test_a_job_that_fails_or_ignores_its_limit_stops_the_step_and_its_token_goes(stack, awx):
    stack.edit({"pools.general.generation": 2, "pools.general.before_join.script": "echo disks >/etc/broken"})
    awx.forgets_prompts = True
    assert "AWX ignored" in stack.up(fails=True)
    awx.forgets_prompts = False
    assert "the task 'Record the run' failed on spray-bob: " in stack.up(fails=True)
    assert awx.store.kinds["tokens"] == {}
    on_host("spray-bob", "rm /etc/broken")


def test_a_dead_control_node_is_swapped_for_a_new_one(stack, cloud):
    """The same run finishes the replacement of bob."""
    lab("host", "kill", "spray-beta")
    kubesprays.set_status("node", "spray-beta", {"conditions": [{"type": "Ready", "status": "Unknown"}]})
    stack.edit({"control_plane.nodes": ["alpha", "control-1", "gamma"]})
    stack.up()
    seen = runs("spray-alpha") + runs("spray-control-1")
    removals = [each for each in seen if each["playbook"] == "remove-node"]
    assert {each["node"]: each["reset"] for each in removals} == {"spray-beta": False, "spray-bob": True}
    assert {each["node"]: each["drain"] for each in removals} == {"spray-beta": "30s", "spray-bob": "360s"}
    assert sorted(server_ids(cloud, "spray-")) == ["alpha", "bastion", "bob", "control-1", "gamma"]


def test_with_basic_auth_the_first_control_node_leaves_and_nothing_is_made_twice(stack, awx):
    awx.has_tokens = False
    runs("spray-alpha")
    stack.edit({"kubespray.awx.login": "basic", "control_plane.nodes": ["alpha"]})
    stack.up()
    assert sorted(each["node"] for each in runs("spray-alpha")) == ["spray-control-1", "spray-gamma"]
    counts = {
        kind: len(awx.store.kinds[kind])
        for kind in ("inventories", "projects", "credentials", "hosts", "groups", "inventory_sources")
    }
    assert list(counts.values()) == [1, 1, 3, 2, 6, 1]


def test_destroy_waits_for_a_running_job_and_removes_what_we_made(stack, awx, cloud, before):
    (template, *_) = awx.store.kinds["job_templates"].values()
    job = awx.store.add("jobs", {"job_template": template["id"], "status": "running"})

    @awx.app.after_request_funcs.setdefault(None, []).append
    def finish(reply):
        if reply.status_code == 409:
            job["status"] = "successful"
        return reply

    stack.destroy()
    assert job["status"] == "successful"
    assert [
        kind
        for kind in ("job_templates", "inventories", "projects", "credentials", "hosts")
        if awx.store.kinds[kind]
    ] == []
    assert len(awx.store.kinds["credential_types"]) == 2
    eventually(lambda: inventory(cloud) == before, 30)


def test_existing_hosts_are_reset_by_destroy(new_stack, new_host, project, key):
    hosts, stack = {name: new_host(name) for name in ("head", "limb")}, new_stack("bare")
    stack.configure(
        {
            "program": "kubespray",
            "name": "bare",
            "existing_hosts": {"hosts": hosts, "ssh": {"private_key": {"file": str(key)}}},
            "kubespray": project,
            "control_plane": {
                "nodes": "head",
                "allow_from": OPERATORS,
                "endpoint": {"kind": "external", "address": hosts["head"]["address"]},
            },
            "pools": {"work": {"nodes": "limb"}},
        }
    )
    for name in hosts:
        await_boot(name)
    stack.up()
    released.record(stack, "kubespray")
    stack.destroy()
    assert [[each["playbook"] for each in runs(name)] for name in hosts] == [
        ["cluster", "reset"],
        ["scale", "reset"],
    ]
