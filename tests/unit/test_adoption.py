"""Adoption: the config that is printed, what cannot be managed, and what the stack then declares."""

import base64
import json
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from rackwright.cli.adopt.command import render
from rackwright_controller.adoption.settings import differences
from rackwright_controller.errors import Failure
from tests.unit.configs import EXISTING, edited
from tests.unit.mocks import HOST_KEY, built, declare_stack, refusal
from tests.unit.sandbox import Sandbox

CONTROL_ROLE = "node-role.kubernetes.io/control-plane"
CLUSTER = {
    "kubernetesVersion": "v1.34.3",
    "clusterName": "kubernetes",
    "imageRepository": "registry.k8s.io",
    "controlPlaneEndpoint": "api.test:8443",
    "networking": {
        "podSubnet": "10.50.0.0/16",
        "serviceSubnet": "10.60.0.0/16",
        "dnsDomain": "cluster.local",
    },
    "apiServer": {"extraArgs": [{"name": "event-ttl", "value": "17m"}]},
}
DEFAULTS = [
    {"kind": "ClusterConfiguration", "clusterName": "kubernetes", "imageRepository": "registry.k8s.io"},
    {"kind": "KubeletConfiguration", "syncFrequency": "0s"},
    {"kind": "KubeProxyConfiguration", "mode": ""},
]


def node(name, number, labels=None, taints=(), runtime="containerd://2.1"):
    info = {"operatingSystem": "linux", "containerRuntimeVersion": runtime, "kubeletVersion": "v1.34.3"}
    return {
        "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, **(labels or {})}},
        "spec": {"taints": [{"key": key, "effect": "NoSchedule"} for key in taints]},
        "status": {"nodeInfo": info, "addresses": [{"type": "InternalIP", "address": f"192.0.2.{number}"}]},
    }


def static_pods(**api_server):
    return yaml.safe_dump_all(
        {"metadata": {"name": name}, "spec": api_server if api_server and name == "kube-apiserver" else plain}
        for plain in [{"containers": [{"command": []}]}]
        for name in ("kube-apiserver", "kube-controller-manager", "kube-scheduler")
    )


BRAIN = node("brain", 11, {CONTROL_ROLE: ""}, [CONTROL_ROLE])
NODES = [BRAIN, node("left", 12), node("right", 13, taints=["node.kubernetes.io/unschedulable"])]


def printed(nodes=NODES, cluster=CLUSTER, **texts):
    """The comments, the config, and the reasons against adopting a cluster that answers so."""
    answers = {
        **dict.fromkeys(["edits", "hosts_file", "sources", "proxy_login", "kubelet_file"], ""),
        "address": "192.0.2.11",
        "client": "198.51.100.7",
        "cluster": yaml.safe_dump(cluster),
        "kubelet": "{maxPods: 77, syncFrequency: 0s}",
        "proxy": "{mode: ipvs, clusterCIDR: 10.50.0.0/16}",
        "defaults": yaml.safe_dump_all(DEFAULTS),
        "kubelet_flags": "kubelet\n--config=/var/lib/kubelet/config.yaml\n--node-ip=192.0.2.11\n--v\n2",
        "static_pods": static_pods(),
        "pki": "/etc/kubernetes/pki",
        "ca_keys": "/etc/kubernetes/pki/ca.key",
        "nodes": json.dumps({"items": nodes}),
        "daemon_sets": '{"items": []}',
        **texts,
    }
    functions = {
        "describe_cluster": lambda: [
            f"{k} :{base64.b64encode(v.encode()).decode()}" for k, v in answers.items()
        ],
        "files_below": lambda *paths: [each for each in paths if "." in Path(each).name],
        "kubelet_settings": lambda *names: [
            json.dumps({"kubeletconfig": {"a": n == "right"}}) for n in names
        ],
        "host_keys": lambda _, *addresses: [f"{each} {HOST_KEY}" for each in addresses],
    }
    login = SimpleNamespace(user="admin", port=22, ask=lambda name, *rest: "\n".join(functions[name](*rest)))
    text, reasons = render(login, "racks", None)
    config = {key.partition(":")[2]: value for key, value in yaml.safe_load(text)["config"].items()}
    return " ".join(text.partition("\nconfig:")[0].replace("#", "").split()), config, reasons


ADOPTED = printed()[1]


def test_the_config_has_only_what_differs_from_kubeadms_defaults():
    assert ADOPTED["kubeadm"] == {
        "version": "1.34.3",
        "pod_cidr": "10.50.0.0/16",
        "service_cidr": "10.60.0.0/16",
        "service_domain": "cluster.local",
        "cluster_configuration": {
            "clusterName": "kubernetes",
            "apiServer": {"extraArgs": {"event-ttl": "17m"}},
        },
        "kubelet_configuration": {"maxPods": 77},
        "kubelet_args": {"v": "2"},
        "kube_proxy_configuration": {"mode": "ipvs"},
        "cni": "existing",
    }
    assert ADOPTED["control_plane"]["endpoint"] == {"kind": "external", "address": "api.test", "port": 8443}
    assert "The kubelet on right differs from that on brain in a." in printed()[0]


def test_a_flag_and_a_volume_that_were_added_by_hand_are_kept_with_their_file():
    flag, mount = "--encryption-provider-config=/etc/keys/k.yaml", {"name": "keys", "mountPath": "/etc/keys"}
    pods = static_pods(
        containers=[{"command": [flag, "--event-ttl=5m", "--moved=1"], "volumeMounts": [mount]}],
        volumes=[{"name": "keys", "hostPath": {"path": "/etc/keys"}}],
    )
    lines = [
        f"-    - {flag}",
        "-    - --event-ttl=5m",
        "-    - --moved=1",
        "+    - --moved=1",
        "-  path: /etc/keys",
    ]
    settings = printed(static_pods=pods, edits="\n".join(["--- kube-apiserver.yaml", *lines]))[1]["kubeadm"]
    assert settings["cluster_configuration"]["apiServer"] == {
        "extraArgs": {"encryption-provider-config": "/etc/keys/k.yaml", "event-ttl": "5m"},
        "extraVolumes": [mount | {"hostPath": "/etc/keys"}],
    }
    assert settings["shared_files"] == ["/etc/keys/k.yaml"]


def test_workers_with_the_same_labels_and_taints_share_a_pool_and_another_runtime_is_left_out():
    gpu = node("gpu", 14, {"node-role.kubernetes.io/gpu": ""}, ["gpu"])
    said, config, reasons = printed(
        [*NODES, gpu, node("ssd", 15, {"disk": "ssd"}), node("odd", 16, runtime="cri-o://1")]
    )
    assert config["pools"] == {
        "general": {"nodes": ["left", "right"]},
        "gpu": {
            "nodes": ["gpu"],
            "labels": {"node-role.kubernetes.io/gpu": ""},
            "taints": ["gpu=:NoSchedule"],
        },
        "general-2": {"nodes": ["ssd"], "labels": {"disk": "ssd"}},
    }
    assert ("odd: its runtime is cri-o://1" in said, reasons) == (True, [])
    assert "racks-gpu:join" in declare_stack(config)


@pytest.mark.parametrize(
    ("answers", "reason"),
    [
        (
            {"cluster": CLUSTER | {"etcd": {"external": {"endpoints": ["https://etcd.test"]}}}},
            "its etcd is external",
        ),
        ({"cluster": CLUSTER | {"kubernetesVersion": "v1.30.9"}}, "Upgrade it to 1.31"),
        ({"cluster": edited(CLUSTER, {"networking.podSubnet": None})}, "does not know the pods' CIDR"),
        ({"cluster": edited(CLUSTER, {"networking.podSubnet": "10.50.0.0/16,fd00::/56"})}, "it uses IPv6"),
        ({"cluster": edited(CLUSTER, {"networking.podSubnet": "10.50.0.0/24"})}, "from /8 to /22"),
        ({"cluster": CLUSTER | {"certificatesDir": "/srv/pki"}}, "its certificates are not in"),
        ({"ca_keys": ""}, "its CA is external"),
        ({"proxy_login": "clusters: [{cluster: {server: 'https://127.0.0.1:6443'}}]"}, "a proxy of its own"),
        ({"nodes": [BRAIN, node("b", 12, {CONTROL_ROLE: ""})]}, "it has 2 control nodes"),
        ({"nodes": [node("brain", 11, {CONTROL_ROLE: ""}, runtime="docker://27")]}, "its runtime is docker"),
    ],
)
def test_what_cannot_be_managed_is_named(answers, reason):
    said, _, reasons = printed(**answers)
    assert [reason in each for each in reasons] == [True]
    assert reason in said


def test_a_config_map_that_is_no_yaml_is_named():
    with pytest.raises(Failure, match="the YAML of its proxy is not valid"):
        printed(proxy="a: [")


def test_only_a_real_difference_counts():
    live = {"a": {"extraArgs": {"x": "True", "y": "5"}}, "shared_files": ["/one"]}
    listed = [{"name": "y", "value": 5}, {"name": "x", "value": True}]
    assert differences(live, {"a": {"extraArgs": listed}, "b": None, "shared_files": ["/one", "/two"]}) == []
    assert differences(live, {"a": {"extraArgs": listed[:1]}}) == ["a.extraArgs.x", "shared_files"]


def operation(graph, step):
    return json.loads(graph[step].inputs["stdin"])["operation"]


def test_adoption_adds_no_firewall_cni_or_safeguard_and_is_remembered():
    graph = built(ADOPTED)
    assert operation(graph, "racks-control:found") == "adoption.adopt"
    assert "racks-control:adopted" in graph.waits_for("racks-control:found")
    assert [name for name in graph if name.endswith((":firewall", ":encryption", ":network-policy"))] == []
    assert declare_stack(edited(ADOPTED, {"existing_hosts.adopt": None}), graph).changes_since(graph) == {}


def test_a_run_that_was_refused_for_want_of_the_word_leaves_no_default_behind():
    refused = declare_stack(edited(ADOPTED, {"existing_hosts.adopt": None, "kubeadm.cni": None}))
    refused.outputs = {key: each for key, each in refused.outputs.items() if key[1].endswith(":first")}
    assert "racks-control:encryption" not in declare_stack(ADOPTED, refused)


def test_the_word_changes_nothing_for_a_cluster_that_the_stack_has_built():
    config = edited(EXISTING, {"existing_hosts.adopt": True})
    assert declare_stack(config, built(EXISTING)).changes_since(built(EXISTING)) == {}


@pytest.mark.parametrize(
    ("edits", "advice"),
    [
        ({"kubeadm.hardening": "cis"}, "hardening: adoption restarts nothing"),
        ({"kubeadm.secrets_encryption": True}, "secrets_encryption: adoption restarts nothing"),
        ({"kubeadm.cni": None}, "Set this to existing"),
        ({"kubeadm.delete_volumes_on_destroy": True}, "outlives destroy"),
        ({"kubeadm.shared_files": "/etc/../x"}, "Give a file's full path"),
        ({"control_plane.endpoint": {"address": "192.0.2.99"}}, "keeps its endpoint"),
        ({"existing_hosts.adopt": False}, "only an adopted cluster has a CNI already"),
    ],
)
def test_what_adoption_cannot_do_is_refused_at_preview(edits, advice):
    assert advice in refusal(edited(ADOPTED, edits))


def test_the_firewall_comes_on_request_and_stays():
    guarded = declare_stack(edited(ADOPTED, {"existing_hosts.firewall_adopted": True}), built(ADOPTED))
    assert "racks-left:firewall" in guarded
    assert "has the firewall already" in refusal(ADOPTED, guarded)


def test_our_cni_comes_after_the_old_one_is_retired_and_stays():
    switched = declare_stack(edited(ADOPTED, {"kubeadm.cni": "flannel"}), built(ADOPTED))
    assert "racks-control:cni" in switched.waits_for("racks-control:addons")
    assert "cannot be changed" in refusal(ADOPTED, switched)


def test_the_firewall_admits_the_old_cni_until_it_is_retired():
    guarded = edited(ADOPTED, {"existing_hosts.firewall_adopted": True})
    flannel = edited(guarded, {"kubeadm.cni": "flannel"})
    switched = declare_stack(flannel, built(guarded))
    assert "allow any - 192.0.2.11/32" in switched["racks-left:firewall"].inputs["stdin"]
    assert (
        "allow any - 192.0.2.11/32"
        not in declare_stack(flannel, switched)["racks-left:firewall"].inputs["stdin"]
    )


def test_the_control_node_that_is_the_endpoint_cannot_be_dropped():
    nodes = {"control_plane.nodes": ["brain", "left", "right"], "pools": None}
    earlier = edited(ADOPTED, nodes | {"control_plane.endpoint.address": "192.0.2.11"})
    said = refusal(edited(earlier, {"control_plane.nodes": ["left"]}), built(earlier))
    assert "brain has the address of the cluster's endpoint" in said


@pytest.mark.parametrize(
    ("membership", "leaving", "is_reset"),
    [
        ("joined", "", False),
        ("joined", "its-id", True),
        ("joined", "earlier-id", False),
        ("", "its-id", False),
    ],
)
def test_a_host_is_reset_only_if_it_was_a_member_and_has_left(tmp_path, membership, leaving, is_reset):
    host, own = Sandbox(tmp_path), "distributions/kubeadm/scripts/{}.sh".format
    host.write({"etc/kubernetes/kubelet.conf": "", "etc/rackwright/id": "its-id"})
    host.write({"etc/rackwright/release.d/40-kubeadm": "touch ROOT/reset"})
    host.write({"var/lib/rackwright/kubeadm": membership} if membership else {})
    values = {"MAY_ADOPT": "false"}
    assert host.run(
        *map(own, ("member", "adopted", "adopt")), then=f"reset_on_release '{leaving}'", **values
    ).succeeded
    assert host.run("clouds/existing/scripts/release.sh", then="release left its-id false").succeeded
    assert (host.has("reset"), host.has("etc/rackwright")) == (is_reset, False)
