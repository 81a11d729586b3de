"""The Kubespray stack's graph, its variables, and its refusals."""

import base64
from datetime import UTC, datetime, timedelta

import pytest
import trustme
import yaml

from tests.unit.configs import edited
from tests.unit.mocks import HOST_KEY, built, declare_stack, refusal

CONFIG = {
    "program": "kubespray",
    "name": "spray",
    "openstack": {"image": "flatcar-stable"},
    "bastion": {"size": "small", "image": "debian-12", "allow_from": "198.51.100.0/24"},
    "kubespray": {"version": "1.34.3"},
    "control_plane": {"size": "small", "count": 3, "endpoint": "bastion"},
    "pools": {"general": {"size": "small", "count": 2}},
}
PLAYBOOK = {
    "kubernetes": {
        "cluster": {"name": "spray", "floating_ip_network": "public"},
        "master": {"count": "3", "flavor": "small"},
        "node": {"count": 2, "flavor": "large", "volume": {"size": "100"}},
    },
    "openstack": {
        "image": "flatcar-stable",
        "region": "one",
        "octavia": {"vip_network_id": "vip", "floating_network_id": "out"},
    },
    "awx": {"address": "awx.example.org", "username": "admin", "password": "hush-awx"},
    "ssh_keypair": {"public_key": HOST_KEY},
    "kansible": {"instance": {"initial_timeout": 60}},
}
BESIDE = {"program": "kubespray", "control_plane": {"allow_from": "198.51.100.0/24"}}


def inventory(config):
    return yaml.safe_load(built(config).result["inventory"])["all"]


def test_the_inventory_has_todays_groups_and_the_clouds_variables():
    found = inventory(CONFIG)
    assert list(found["children"]["etcd"]["hosts"]) == [f"spray-control-{number}" for number in (1, 2, 3)]
    assert list(found["children"]["kube_node"]["hosts"]) == ["spray-general-1", "spray-general-2"]
    host = found["hosts"]["spray-general-1"]
    assert (host["bin_dir"], host["ansible_python_interpreter"]) == ("/opt/bin", "/opt/bin/python")
    wanted = {
        "kube_version": "1.34.3",
        "cinder_csi_enabled": True,
        "cinder_tenant_name": "",
        "external_cloud_provider": "openstack",
    }
    assert wanted.items() <= found["vars"].items()
    assert "made-credential" not in str(found)
    assert "feature_gates" not in str(found)


def test_machines_get_a_volume_and_the_address_pairs():
    graph = built(CONFIG)
    assert graph["spray-general-2:volume:data"].inputs["size"] == 40
    (port,) = [each for name, each in graph.of_type("Port").items() if name.startswith("spray-general-2")]
    assert {each["ipAddress"] for each in port.inputs["allowedAddressPairs"]} == {
        "10.233.0.0/18",
        "10.233.64.0/18",
    }


def test_any_variable_can_be_overruled():
    own = {"etcd_deployment_type": "host", "bin_dir": "/opt/kube", "kube_pods_subnet": "10.200.0.0/16"}
    found = inventory(edited(CONFIG, {"kubespray.variables": own}))
    assert own.items() <= found["vars"].items()
    assert "bin_dir" not in found["hosts"]["spray-control-1"]


def test_a_new_worker_runs_nothing_for_the_control_plane():
    changes = declare_stack(edited(CONFIG, {"pools.general.count": 3}), built(CONFIG)).changes_since(
        built(CONFIG)
    )
    assert [name for name in changes if "general-3" not in name] == ["spray-control:general:run"]


def test_control_nodes_roll_one_at_a_time():
    graph = declare_stack(edited(CONFIG, {"control_plane.generation": 2}), built(CONFIG))
    assert "spray-control-2:join" in graph.waits_for("spray-control-3")


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ({"kubespray.version": "1.36.1"}, "Go to 1.35 first"),
        ({"kubespray.variables": {"kube_version": "1.33.1"}}, "cannot be downgraded"),
        ({"kubespray.variables": {"kube_feature_gates": ["CSIMigration=true"]}}, "Remove CSIMigration"),
        ({"kubespray.revision": "v2.33.0"}, "Go to v2.32 first"),
        ({"kubespray.revision": "release-2.30"}, "Kubespray cannot be downgraded"),
        ({"control_plane.endpoint": None}, "Use octavia or bastion"),
        ({"bastion.image": None}, "Flatcar does not take"),
        ({"pools.general.cloud_init": "runcmd: []\nbootcmd: [x]"}, "Flatcar has no cloud-init"),
    ],
)
def test_refusals(edits, cause):
    assert cause in refusal(edited(CONFIG, edits), built(CONFIG))


@pytest.mark.parametrize("in_file", [False, True])
def test_the_playbooks_variables_load_as_config(in_file, tmp_path):
    (file := tmp_path / "vars.yml").write_bytes(
        b"\xef\xbb\xbf" + yaml.safe_dump(PLAYBOOK).replace("\n", "\r\n").encode()
    )
    graph = declare_stack(BESIDE | ({"playbook_variables": str(file)} if in_file else PLAYBOOK))
    variables = yaml.safe_load(graph.result["inventory"])["all"]["vars"]
    assert [variables[f"external_openstack_lbaas_{each}network_id"] for each in ("", "floating_")] == [
        "vip",
        "out",
    ]
    assert [graph[f"spray-{node}:volume:data"].inputs["size"] for node in ("control-3", "node-2")] == [
        40,
        100,
    ]
    assert "spray-node-1:floating-ip" in graph
    assert HOST_KEY in graph["spray-node-1"].inputs["userData"]
    assert "https://awx.example.org" in graph["spray-control:awx"].inputs["stdin"]
    assert [name for name, each in graph.items() if "hush" in each.visible] == []


def test_no_unkeyed_digest_of_the_secret_variables_is_in_clear(monkeypatch):
    config = edited(CONFIG, {"kubespray.secret_variables": {"password": "hush"}})
    graph = declare_stack(config)
    monkeypatch.setattr("rackwright.state.root_secret.RootSecret.derive", lambda *_: bytes(range(32)))
    with_another_seed = declare_stack(config)
    name = "spray-control:general:run"
    assert graph[name].inputs["triggers"][0] != with_another_seed[name].inputs["triggers"][0]
    assert graph["spray-control:general:reached"].inputs["input"] == graph[name].inputs["triggers"][0]


def made_without_new_defaults(config):
    graph = declare_stack(config)
    del graph.outputs["pulumi:index:Stash", "spray-control:kubespray-defaults"]
    return graph


def test_a_new_cluster_renews_its_certificates_and_has_a_storage_class():
    for graph in built(CONFIG), declare_stack(CONFIG, built(CONFIG)):
        found = yaml.safe_load(graph.result["inventory"])["all"]["vars"]
        assert (found["auto_renew_certificates"], found["persistent_volumes_enabled"]) == (True, True)
        assert found["storage_classes"] == [{"name": "cinder-csi", "is_default": True}]


def test_an_older_cluster_keeps_its_variables_and_is_warned():
    graph = declare_stack(CONFIG, made_without_new_defaults(CONFIG))
    assert "auto_renew" not in graph.result["inventory"]
    assert "storage_classes" not in graph.result["inventory"]
    assert any("expire a year after" in each for each in graph.warnings)


def test_metallb_can_start_before_there_are_workers():
    own = {"metallb_enabled": True, "metallb_config": {"layer2": ["main"]}}
    found = inventory(edited(CONFIG, {"kubespray.variables": own}))["vars"]["metallb_config"]
    assert found["layer2"] == ["main"]
    assert found["controller"]["tolerations"][0]["key"] == "node-role.kubernetes.io/control-plane"


@pytest.mark.parametrize(("own", "is_stopped"), [({}, True), ({"coreos_locksmithd_disable": False}, False)])
def test_flatcar_does_not_reboot_by_itself_unless_asked(own, is_stopped):
    assert ("spray-general-1:reboots" in built(edited(CONFIG, {"kubespray.variables": own}))) == is_stopped


@pytest.mark.parametrize("version", ["1.32.9", "1.34.8", "1.36.8"])
def test_a_version_that_the_release_lacks_needs_its_checksums(version):
    config = edited(CONFIG, {"kubespray.version": version})
    assert "has only 1.33.0 to 1.33.11, 1.34.0 to 1.34.7, 1.35.0 to 1.35.4" in refusal(config)
    own = {"kubespray.variables": {"kubelet_binary_checksum": "sha256:0"}}
    assert inventory(edited(config, own))["vars"]["kube_version"] == version


@pytest.mark.parametrize(("days", "is_read"), [(300, False), (30, True), (-5, True)])
def test_a_kubeconfig_near_its_end_is_read_again(days, is_read):
    end = datetime.now(UTC) + timedelta(days=days)
    issued = trustme.CA().issue_cert("admin", not_before=end - timedelta(days=365), not_after=end)
    user = {"client-certificate-data": base64.b64encode(issued.cert_chain_pems[0].bytes()).decode()}
    first = declare_stack(CONFIG)
    stored = first.outputs["command:local:Command", "spray-control:kubeconfig"]
    stored["stdout"] = base64.b64encode(yaml.safe_dump({"users": [{"user": user}]}).encode()).decode()
    second = declare_stack(CONFIG, first)
    assert ("spray-control:kubeconfig" in second.changes_since(first)) == is_read
    assert declare_stack(CONFIG, second).changes_since(second) == {}
