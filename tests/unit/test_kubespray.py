"""The Kubespray stack's graph, its variables, and its refusals."""

import pytest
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
