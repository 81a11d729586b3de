"""Settings that are passed on to kubeadm, the kubelet, containerd and Kubespray."""

import json
import tomllib

import pytest
import yaml

from rackwright import ConfigError
from rackwright.distributions.kubeadm.containerd import config_toml
from rackwright.kubeadm import Kubeadm
from rackwright.kubespray import Kubespray
from tests.unit.configs import OPENSTACK, edited
from tests.unit.mocks import built, declare_stack, refusal

CRI, RUNTIME = "io.containerd.grpc.v1.cri", "io.containerd.cri.v1.runtime"
SPRAY = edited(OPENSTACK, {"program": "kubespray", "name": "spray"})


def said(distribution, **settings):
    with pytest.raises(ConfigError) as caught:
        distribution(**settings)
    return str(caught.value)


def test_spelling_and_types_are_mended():
    typed = {
        "max_pods": "200",
        "fail-swap-on": "true",
        "systemReserved": {"cpu": 1},
        "clusterDNS": "10.0.0.10",
    }
    assert Kubeadm(kubelet_configuration=typed).settings.kubelet_configuration == {
        "maxPods": 200,
        "failSwapOn": True,
        "systemReserved": {"cpu": "1"},
        "clusterDNS": ["10.0.0.10"],
    }


def test_a_clean_document_stays_as_it_is_so_that_no_node_is_updated():
    clean = {
        "kind": "KubeProxyConfiguration",
        "mode": "",
        "conntrack": {"min": None},
        "clientConnection": {"qps": 5},
    }
    assert json.dumps(
        Kubeadm(kube_proxy_configuration=clean).settings.kube_proxy_configuration
    ) == json.dumps(clean)


def test_every_wrong_key_and_type_is_named_with_its_path():
    message = said(
        Kubeadm,
        kubelet_configuration={"maxPod": 1, "imageMinimumGCAge": 120, "authentication": {"webhook": True}},
        cluster_configuration={"apiServer": {"extraVolumes": [{"readOnly": "maybe"}]}},
        kube_proxy_configuration={"mode": "userspace"},
    )
    for line in (
        "kubelet_configuration.maxPod: there is no such setting. Did you mean maxPods?",
        "kubelet_configuration.imageMinimumGCAge: got 120. Give a time with its unit",
        "kubelet_configuration.authentication.webhook: got True. Give a mapping",
        "cluster_configuration.apiServer.extraVolumes[0].readOnly: got 'maybe'. Give true or false",
        "kube_proxy_configuration.mode: got 'userspace'. Use one of: iptables, ipvs, nftables",
    ):
        assert line in message


def test_a_later_release_may_have_fields_that_are_not_known():
    assert Kubeadm(version="1.38.0", kubelet_configuration={"new": 1}).settings.kubelet_configuration == {
        "new": 1
    }


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"cluster_configuration": "kind: InitConfiguration"}, "of the kind InitConfiguration"),
        ({"version": "1.93.2"}, "no such release"),
        ({"version": "1.36.82"}, "no such release"),
        ({"containerd_configuration": 'disabled_plugins = ["cri"]'}, "out of disabled_plugins"),
        ({"containerd_configuration": "[plugins.cri]"}, "whole name of the plugin cri"),
        ({"containerd_configuration": f'[plugins."{RUNTIME}"]'}, "Add version = 3"),
        ({"containerd_configuration": f'version = 3\n[plugins."{CRI}".cni]'}, "has no cni"),
        (
            {"containerd_configuration": f'[plugins."{CRI}".registry.mirrors."docker.io"]'},
            "site.registry_mirrors",
        ),
        ({"containerd_configuration": "root = /srv"}, "not valid TOML"),
    ],
    ids=str,
)
def test_what_cannot_work_is_refused(settings, cause):
    assert cause in said(Kubeadm, **settings)


@pytest.mark.parametrize("version", [3, "4"])
def test_later_formats_of_containerd_get_the_settings_that_the_kubelet_needs(version):
    own = Kubeadm(
        containerd_configuration={"version": version, "root": None}
    ).settings.containerd_configuration
    config = tomllib.loads(config_toml(own))
    assert config["plugins"][RUNTIME]["containerd"]["runtimes"]["runc"]["options"] == {"SystemdCgroup": True}
    assert (config["version"], "root" in config) == (int(version), False)


def test_an_empty_list_of_names_leaves_the_endpoint_in_the_certificate():
    graph = built(edited(OPENSTACK, {"kubeadm.cluster_configuration": {"apiServer": {"certSANs": None}}}))
    config = json.loads(graph["prod-control:found"].inputs["stdin"])["arguments"]["config"]
    assert list(yaml.safe_load_all(config))[1]["apiServer"]["certSANs"] == [graph.result["endpoint"]]


UNDOING = {
    "kubeadm.kubelet_configuration": {"cgroupDriver": "cgroupfs", "clusterDomain": "other.local"},
    "kubeadm.cluster_configuration": {"apiServer": {"extraArgs": {"secure-port": 443}}},
}


def test_a_setting_that_undoes_a_needed_one_refuses_a_new_cluster_and_warns_a_running_one():
    config = edited(OPENSTACK, UNDOING)
    for text in refusal(config), "".join(declare_stack(config, built(OPENSTACK)).warnings):
        assert "different cgroup drivers" in text
        assert "clusterDomain: it must be cluster.local" in text
        assert "secure-port: it must be 6443" in text


def test_kubesprays_variables_come_from_folders_and_lists_of_files(tmp_path):
    files = {
        "group_vars/all/all.yml": "a: all\nb: all\nc: all",
        "group_vars/all/empty.yml": "---\n# nothing\n",
        "group_vars/k8s_cluster/k8s-cluster.yml": "b: cluster\nkube_pods_subnet: 10.1.0.0/16",
        "group_vars/README.md": "Not: [YAML",
        "last.yml": "c: last",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    settings = Kubespray(variables=[{"file": str(tmp_path / "group_vars")}, tmp_path / "last.yml"]).settings
    assert (settings.variables, settings.pod_cidr) == (
        {"a": "all", "b": "cluster", "c": "last"},
        "10.1.0.0/16",
    )
    (tmp_path / "group_vars/kube_node.yml").write_text("a: node")
    assert "for some nodes only" in said(Kubespray, variables=tmp_path / "group_vars")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"variables": "password: !vault |\n  $ANSIBLE_VAULT;1.1"}, "Line 1 has the tag !vault"),
        ({"variables": "$ANSIBLE_VAULT;1.1;AES256\n6638"}, "secret_variables"),
    ],
)
def test_variables_that_cannot_be_used_are_refused(settings, cause):
    assert cause in said(Kubespray, **settings)


def test_kubesprays_lists_are_joined_with_what_the_cluster_needs():
    own = {"supplementary_addresses_in_ssl_keys": ["k8s.example.org"], "additional_no_proxy": "a.test"}
    site = {"no_proxy": "b.test", "registry_mirrors": {"quay.io": "https://harbor.test/v2/quay"}}
    graph = built(edited(SPRAY, {"kubespray.variables": own, "openstack.site": site}))
    variables = yaml.safe_load(graph.result["inventory"])["all"]["vars"]
    assert {"k8s.example.org", graph.result["endpoint"]} <= set(
        variables["supplementary_addresses_in_ssl_keys"]
    )
    assert variables["additional_no_proxy"] == "a.test,b.test"
    assert variables["containerd_registries_mirrors"][0]["mirrors"][0]["override_path"] is True


def test_a_variable_that_undoes_a_setting_or_a_need_brings_a_warning():
    variables = {"etcd_deployment_type": "host", "kube_pods_subnet": "10.1.0.0/16"}
    warnings = "".join(
        built(edited(SPRAY, {"kubespray": {"variables": variables, "podCidr": "10.2.0.0/16"}})).warnings
    )
    assert "only if kubeadm runs etcd" in warnings
    assert "podCidr is not used, because the variable kube_pods_subnet overrides it" in warnings
