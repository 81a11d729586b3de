"""Loading cluster.yaml and machines.yaml."""

import json
from pathlib import Path
from string import Template

import pytest

from rackwright import ConfigError, cluster_api

FILES = Path(__file__).parents[1] / "files"
NETWORK, SUBNET = "11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222"


@pytest.fixture
def load(tmp_path):
    def load(edit=str):
        for name in "cluster.yaml", "machines.yaml":
            text = Template((FILES / name).read_text()).substitute(
                network=NETWORK, subnet=SUBNET, address="203.0.113.9"
            )
            (tmp_path / name).write_bytes(edit(text).encode())
        return cluster_api.load(tmp_path / "cluster.yaml", tmp_path / "machines.yaml")

    return load


def test_the_files_become_settings(load):
    loaded = load()
    assert loaded["name"] == "test1"
    assert loaded["kubeadm"] == {
        "version": "1.34.3",
        "pod_cidr": "192.168.0.0/16",
        "service_cidr": "10.112.0.0/16",
        "service_domain": "cluster.local",
    }
    assert loaded["control_plane"]["endpoint"] == {"address": "203.0.113.9"}
    options = loaded["pools"]["openstack-node-1"]["cloud_options"]
    assert options["networks"] == [
        {"id": NETWORK},
        {"filter": {"name": "storage", "tags": ["fast"]}},
        {"subnet_id": SUBNET},
    ]
    assert options["root_volume"] == {"size_gb": 3, "source": "image"}


def test_a_file_saved_on_windows_gives_the_same(load):
    assert load(lambda text: "\ufeff---\r\n" + text.replace("\n", " \r\n")) == load()


def test_a_value_that_looks_like_a_number_stays_as_typed(load):
    loaded = load(lambda text: text.replace("bobbert", "1.30").replace("name: bob", "name: no"))
    assert loaded["pools"]["openstack-node-1"]["cloud_options"]["metadata"] == {
        "name": "no",
        "nickname": "1.30",
    }


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            "m1.small",
            "<Flavor Name>",
            "machines.yaml:items[1].spec.providerSpec.value.flavor: <Flavor Name> is a placeholder",
        ),
        (
            "trunk: false",
            "trunk: true",
            "items[0].spec.providerSpec.value.trunk: got 'true'. Rackwright cannot honour this",
        ),
        (
            "serverMetadata",
            "serverMetdata",
            "items[1].spec.providerSpec.value.serverMetdata: there is no such setting",
        ),
        ("{kubelet: 1.34.3}", "{kubelet: 1.33.1}", "a cluster has one version"),
        ("master-user-data", "my-script", "Move it to cloud_init or before_join"),
        ("trunk: false", "flavor: other", "flavor is given twice"),
        ("  name: test1", "\tname: test1", "cluster.yaml: This is not valid YAML in line 4"),
    ],
)
def test_a_problem_is_named_with_its_path(load, old, new, said):
    with pytest.raises(ConfigError) as caught:
        load(lambda text: text.replace(old, new))
    assert said in str(caught.value)


def load_objects(folder, cluster, machine):
    value = {"flavor": "small", **machine}
    documents = {
        "cluster.yaml": {"kind": "Cluster", "spec": {"providerSpec": {"value": cluster}}},
        "machines.yaml": {"kind": "Machine", "spec": {"providerSpec": {"value": value}}},
    }
    for name, document in documents.items():
        metadata = {"name": "first", "labels": {"set": "master"}}
        (folder / name).write_text(json.dumps(document | {"metadata": metadata}))
    return cluster_api.load(folder / "cluster.yaml", folder / "machines.yaml")


def test_the_keys_of_the_providers_last_release_are_read(tmp_path):
    cluster = {
        "clusterConfiguration": {
            "controlPlaneEndpoint": "k8s.example.org:443",
            "kubernetesVersion": "1.34.3",
        },
        "managedAPIServerLoadBalancer": True,
        "apiServerLoadBalancerFloatingIP": "203.0.113.5",
        "apiServerLoadBalancerPort": 443,
        "useOctavia": True,
        "caKeyPair": {},
    }
    loaded = load_objects(tmp_path, cluster, {"securityGroups": [SUBNET, "web"]})
    assert loaded["kubeadm"] == {"version": "1.34.3", "api_names": ["k8s.example.org"]}
    assert loaded["control_plane"]["endpoint"] == {"kind": "octavia", "address": "203.0.113.5", "port": 443}
    groups = loaded["control_plane"]["nodes"]["first"]["cloud_options"]["security_groups"]
    assert groups == [{"id": SUBNET}, {"name": "web"}]


def test_a_key_without_an_equivalent_says_where_it_goes(tmp_path):
    with pytest.raises(ConfigError, match=r"Move apiServer to kubeadm\.cluster_configuration"):
        load_objects(tmp_path, {"clusterConfiguration": {"apiServer": {"certSANs": ["a"]}}}, {})
