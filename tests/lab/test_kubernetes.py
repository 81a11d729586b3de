"""The life of one cluster on OpenStack. Each test takes it as the one before left it."""

import base64
import json
import socket
from contextlib import ExitStack

import pytest
import yaml

from rackwright_lab.addresses import STRANGER
from tests.lab import released
from tests.lab.harness import (
    OPERATORS,
    ROOT,
    VERSION,
    connects,
    eventually,
    host_connects,
    inventory,
    lab,
    logins,
    on_host,
)
from tests.unit.test_examples import blocks

pytestmark = pytest.mark.heavy

PLANTED = "planted-Zq81-secret"
CONTROL = ["control-1", "control-2", "control-3"]
CONFIG = {
    "name": "ha",
    "openstack": {"image": "debian-12", "tags": ["team-a"]},
    "bastion": {"size": "m1.small", "allow_from": [OPERATORS]},
    "kubeadm": {
        "version": VERSION,
        "pod_cidr": "10.200.0.0/16",
        "service_cidr": "10.201.0.0/20",
        "service_domain": "corp.internal",
        "api_names": ["API.example.org."],
        "cluster_configuration": {"apiServer": {"extraArgs": {"event-ttl": "17m"}}},
        "kubelet_configuration": {"maxPods": 77},
        "containerd_configuration": {
            "plugins": {"io.containerd.grpc.v1.cri": {"max_concurrent_downloads": 7}}
        },
        "drain_timeout_seconds": 8,
    },
    "control_plane": {"size": "m1.medium", "count": 3},
    "pools": {
        "general": {
            "size": "m1.medium",
            "count": 1,
            "zones": ["east", "west"],
            "volumes": {"data": {"size_gb": 1, "mount": "/srv/data", "delete_with_node": True}},
            "cloud_options": {"root_volume": 2},
        },
        "special": {
            "size": "m1.small",
            "nodes": ["ada"],
            "labels": {"tier": "gold", "node-role.kubernetes.io/batch": ""},
            "taints": ["only=batch:NoSchedule"],
            "cloud_init": {"write_files": [{"path": "/etc/from-cloud-init", "content": "yes"}]},
            "before_join": [
                {
                    "name": "licence",
                    "script": 'test ! -e /etc/kubernetes/kubelet.conf; echo "$KEY" | tee /etc/licence',
                }
            ],
        },
    },
}
SECRETS = {"pools.special.before_join[0].secrets.KEY": PLANTED}


@pytest.fixture(scope="module")
def os_cloud(site):
    """The project that `rackwright-lab up` works in."""
    return "lab"


@pytest.fixture(scope="module")
def before(cloud):
    return inventory(cloud)


@pytest.fixture(scope="module")
def stack(before, new_stack):
    stack = new_stack("ha")
    stack.configure(CONFIG, SECRETS)
    stack.log = stack.rehearse()
    released.record(stack, "kubernetes")
    return stack


def test_three_control_nodes_and_two_pools_come_up(stack, cloud, before):
    assert inventory(cloud)["volumes"] != before["volumes"]
    assert stack.ready_nodes() == ["ada", *CONTROL, "general-1"]
    assert stack.etcd_members("control-1") == CONTROL
    assert "The ha stack is up" in stack.log


def test_a_pod_answers_through_a_service_name(stack):
    stack.check_service("general-1", "ada", "corp.internal")


def test_the_users_settings_reach_the_nodes(stack):
    ada = stack.nodes()["ada"]
    assert ada["metadata"]["labels"].items() >= {"tier": "gold", "node-role.kubernetes.io/batch": ""}.items()
    assert ada["spec"]["taints"] == [{"key": "only", "value": "batch", "effect": "NoSchedule"}]
    assert ada["spec"]["podCIDR"].startswith("10.200.")
    assert ada["status"]["capacity"]["pods"] == "77"
    assert on_host("ha-ada", "cat /etc/licence /etc/from-cloud-init").split() == [PLANTED, "yes"]
    assert "max_concurrent_downloads = 7" in on_host("ha-ada", "containerd config dump")
    assert "--event-ttl=17m" in on_host("ha-control-3", "pgrep -a kube-apiserver")
    assert "ok" in stack.kubectl("--tls-server-name=api.example.org", "get", "--raw=/readyz")
    assert on_host("ha-general-1", "findmnt -no FSTYPE /srv/data") == "ext4"


def test_control_nodes_land_on_different_hypervisors(stack, admin):
    servers = {server.name: server for server in admin.compute.servers(all_projects=True)}
    assert len({servers[f"ha-{name}"].compute_host for name in CONTROL}) == 3
    assert servers["ha-general-1"].availability_zone == "east"


def test_only_the_bastion_and_the_endpoint_face_outward(stack, cloud, before):
    outputs = stack.outputs()
    bastion, endpoint = outputs["bastion_address"], outputs["endpoint"]
    made = {ip.floating_ip_address for ip in cloud.network.ips() if ip.id not in before["addresses"]}
    assert made == {bastion, endpoint}
    assert [connects(bastion, 22), connects(endpoint, 6443)] == [True, True]
    assert [connects(bastion, 22, STRANGER), connects(endpoint, 6443, STRANGER)] == [False, False]
    assert [connects(endpoint, 22), connects(endpoint, 10250)] == [False, False]
    control = outputs["control_nodes"]["control-1"]
    assert [host_connects("ha-ada", control, port) for port in (6443, 2379, 22)] == [True, False, False]


def test_the_bastion_takes_sixty_logins_at_once(stack):
    address = stack.outputs()["bastion_address"], 22
    with ExitStack() as held:
        waiting = [held.enter_context(socket.create_connection(address, 10)) for _ in range(60)]
        assert {each.recv(7) for each in waiting} == {b"SSH-2.0"}


def test_the_exported_ssh_files_work_and_the_throwaway_key_is_gone(stack):
    (example,) = blocks(ROOT / "docs/stacks.md", "sh")
    command = "exec", "--", "env", "PULUMI_STACK=ha", "bash", "-ec", f"{example.strip()} 'whoami; hostname'"
    assert lab(*command, cwd=stack.folder).split() == ["debian", "general-1"]
    for host in "ha-bastion", "ha-ada":
        throwaway = yaml.safe_load(on_host(host, "cat /var/lib/cloud/instance/user-data.txt"))["ssh_keys"][
            "ecdsa_public"
        ]
        offered = on_host(host, "ssh-keyscan 127.0.0.1")
        assert "ssh-ed25519" in offered
        assert throwaway.split()[1] not in offered


def test_no_secret_is_in_clear_in_the_state_or_the_log(stack):
    outputs = stack.outputs()
    admin_key = yaml.safe_load(outputs["kubeconfig"])["users"][0]["user"]["client-key-data"]
    secrets = [PLANTED, admin_key[100:160], outputs["ssh_private_key"].splitlines()[3], "PRIVATE KEY"]
    assert secrets[2] in stack.pulumi("stack", "export", "--show-secrets")
    visible = stack.state_in_clear() + stack.log + on_host("ha-ada", "cat /var/log/rackwright/*")
    assert [secret for secret in secrets if secret in visible] == []


def test_no_join_token_is_left(stack):
    found = json.loads(stack.kubectl("-n", "kube-system", "get", "secrets", "-o", "json"))["items"]
    assert [each for each in found if b"For " in base64.b64decode(each["data"].get("description", ""))] == []


def test_a_second_up_changes_nothing_and_logs_in_nowhere(stack, admin):
    admin.image.create_image(
        "debian-12",
        data=b"newer",
        disk_format="raw",
        container_format="bare",
        visibility="public",
        allow_duplicates=True,
        validate_checksum=False,
    )
    earlier = logins("ha-bastion")
    assert "out of date" not in stack.up("--expect-no-changes", "--refresh")
    assert logins("ha-bastion") == earlier
    assert stack.drift() == []


@pytest.mark.long
def test_growing_a_pool_adds_only_the_new_node(stack, cloud):
    CONFIG["pools"]["general"] |= {"count": 2, "size": "m1.large"}
    stack.configure(CONFIG, SECRETS)
    changes = stack.changes()
    assert set(changes.values()) == {"create"}
    assert [name for name in changes if not name.startswith("ha-general-2")] == []

    assert "general-1 is out of date (size)" in stack.up()
    assert "general-2" in stack.ready_nodes()
    sizes = {server.name: server.flavor.original_name for server in cloud.compute.servers()}
    assert [sizes["ha-general-1"], sizes["ha-general-2"]] == ["m1.medium", "m1.large"]


@pytest.mark.long
def test_edited_labels_and_taints_reach_running_nodes(stack):
    stack.kubectl("label", "node", "ada", "by=hand")
    CONFIG["pools"]["special"] |= {"labels": {"tier": "silver"}, "taints": ["other:PreferNoSchedule"]}
    stack.configure(CONFIG, SECRETS)
    stack.up()
    ada = stack.nodes()["ada"]
    labels = ada["metadata"]["labels"]
    assert (labels["tier"], labels["by"], labels.get("node-role.kubernetes.io/batch")) == (
        "silver",
        "hand",
        None,
    )
    assert ada["spec"]["taints"] == [{"key": "other", "effect": "PreferNoSchedule"}]


def test_a_range_cannot_be_changed(stack):
    stack.configure(CONFIG | {"kubeadm": CONFIG["kubeadm"] | {"pod_cidr": "10.210.0.0/16"}}, SECRETS)
    said = stack.pulumi("preview", fails=True)
    assert "pod_cidr: got '10.210.0.0/16', but this was built with '10.200.0.0/16'" in said
    assert "Traceback" not in said


@pytest.mark.long
def test_a_local_volume_or_a_disruption_budget_keeps_a_node(stack, cloud):
    stack.start_pod("precious", "general-2", "sleep", "3600")
    stack.kubectl("create", "pdb", "keep", "--selector=run=precious", "--min-available=1")
    CONFIG["pools"]["general"]["count"] = 1
    stack.configure(CONFIG, SECRETS)
    stack.claim_volume("ledger", "general-2", "Retain")
    assert "holds the data of these claims: default/ledger" in stack.up(fails=True)
    stack.kubectl("delete", "pvc", "ledger")
    assert "these pods have not left after 8 seconds: default/precious" in stack.up(fails=True)
    assert not stack.nodes()["general-2"]["spec"].get("unschedulable")

    stack.kubectl("delete", "pdb", "keep")
    stack.up()
    assert "general-2" not in stack.nodes()
    eventually(lambda: stack.nodes_running("precious"))
    stack.stop_pod("precious")
    assert cloud.compute.find_server("ha-general-2") is None


@pytest.mark.long
def test_the_endpoint_outlives_the_node_that_holds_it(stack):
    shared = on_host("ha-ada", "grep -oP 'server: https://\\K[^:]+' /etc/kubernetes/kubelet.conf")
    (holder,) = [name for name in CONTROL if on_host(f"ha-{name}", f"ip -o address show to {shared}")]
    lab("host", "kill", f"ha-{holder}")
    eventually(lambda: stack.kubectl("create", "configmap", "written-meanwhile"))
    lab("host", "start", f"ha-{holder}")
    eventually(lambda: on_host(f"ha-{holder}", "curl -fsk https://127.0.0.1:6443/readyz"))


@pytest.mark.long
def test_the_successor_of_the_first_control_node_joins_the_same_cluster(stack, cloud):
    cloud.delete_server("ha-control-1", wait=True)
    stack.pulumi("refresh", "--yes", "--skip-preview")
    earlier = logins("ha-ada")
    stack.up()
    assert eventually(lambda: stack.etcd_members("control-1")) == CONTROL
    assert "control-1" in stack.ready_nodes()
    assert stack.kubectl("get", "service", "web")
    assert logins("ha-ada") == earlier


@pytest.mark.long
def test_the_control_plane_shrinks_to_one_node_while_a_worker_is_dead(stack):
    lab("host", "kill", "ha-ada")
    CONFIG["control_plane"]["count"] = 1
    stack.configure(CONFIG, SECRETS)
    stack.up()
    assert eventually(lambda: stack.etcd_members("control-1")) == ["control-1"]
    assert sorted(stack.nodes()) == ["ada", "control-1", "general-1"]


@pytest.mark.long
def test_a_pool_whose_node_is_dead_can_be_removed(stack, cloud):
    eventually(lambda: "ada" not in stack.ready_nodes())
    del CONFIG["pools"]["special"]
    stack.configure(CONFIG)
    stack.up()
    assert sorted(stack.nodes()) == ["control-1", "general-1"]
    assert cloud.compute.find_server("ha-ada") is None


@pytest.mark.long
def test_nfs_on_a_server_of_the_users(stack):
    stack.edit({"nfs": {"server": "files.example.org"}, "kubeadm.delete_volumes_on_destroy": True})
    stack.edit({"kubeadm.drain_timeout_seconds": 90})
    stack.up()
    assert "(default)" in stack.kubectl("get", "storageclass", "nfs")
    assert "files.example.org" in stack.kubectl("-n", "rackwright-nfs", "get", "deployment", "-o", "yaml")
    assert on_host("ha-general-1", "command -v mount.nfs")


@pytest.mark.long
def test_destroy_deletes_claims_when_told_to_and_lists_what_stays(stack):
    stack.claim_volume("scratch", "general-1", "Delete")
    stack.destroy()
    remains = (stack.folder / "rackwright-remains.txt").read_text()
    assert ("volume ledger" in remains, "volume scratch" in remains) == (True, False)


def test_destroy_leaves_nothing(stack, cloud, before):
    stack.destroy()
    eventually(lambda: inventory(cloud) == before, 30)
    assert "ha-" not in lab("hosts")
