"""A cluster that was built by hand is adopted, and changed. Each test takes it as the one before left it."""

import pytest

from rackwright_lab.build.conda import EARLIER_VERSION
from tests.lab import adopting, by_hand, stores
from tests.lab import shop as shops
from tests.lab.harness import OPERATORS, VERSION, await_boot, eventually, host_connects, on_host, run
from tests.lab.issuers import Issuer, status_for

pytestmark = [pytest.mark.scenario, pytest.mark.heavy]

CONTROL, WORKERS, SPARES = ["old-c1", "old-c2", "old-c3"], ["old-w1", "old-w2"], ["old-c4", "old-w3"]
NODES = CONTROL + WORKERS


@pytest.fixture(scope="module")
def hosts(new_host):
    hosts = {name: new_host(name) for name in ("old-lb", *NODES, *SPARES)}
    for name in hosts:
        await_boot(name)
    backends = [hosts[name]["address"] for name in (*CONTROL, "old-c4")]
    by_hand.build(EARLIER_VERSION, "old-lb", hosts["old-lb"]["address"], CONTROL, WORKERS, backends)
    return hosts


@pytest.fixture(scope="module")
def stack(new_stack, hosts):
    stack = new_stack("old")
    adopting.lend_kubeconfig(stack, "old-c1")
    return stack


@pytest.fixture(scope="module")
def shop(stack, hosts):
    with shops.Shop(stack, [hosts[name]["address"] for name in (*WORKERS, "old-w3")], "tier: web") as shop:
        yield shop


@pytest.fixture(scope="module")
def store(site):
    with stores.s3("old", {"KEY"}) as endpoint:
        yield stores.s3_backup(endpoint, "old", "KEY", schedule="yearly")


def assert_has_its_settings(stack, control):
    assert {node["status"]["capacity"]["pods"] for node in stack.nodes().values()} == {"77"}
    assert "47s" in stack.kubectl("-n", "kube-system", "get", "configmap", "kube-proxy", "-o", "yaml")
    assert "ok" in stack.kubectl("--tls-server-name=api.old.example", "get", "--raw=/readyz")
    for node in control:
        running = on_host(node, "pgrep -a kube-apiserver; pgrep -a kube-scheduler")
        for flag in "--event-ttl=17m", f"--audit-policy-file={by_hand.AUDIT_POLICY}", "--profiling=false":
            assert flag in running


def test_adopt_only_reads_and_prints_the_config(stack, hosts, key, shop):
    before = adopting.files(NODES)
    text, config = adopting.printed_config(stack, hosts["old-c2"], key)
    assert adopting.files(NODES) == before
    for node in NODES:
        assert config["existing_hosts"]["hosts"][node] == hosts[node]
        assert f"{node}: {run('ssh-keygen', '-lf', '-', input=hosts[node]['host_key']).split()[1]}" in text
    assert config["pools"] == {
        "general": {"nodes": WORKERS, "labels": {"tier": "web"}, "taints": ["tier=web:PreferNoSchedule"]}
    }
    assert config["kubeadm"]["shared_files"] == [by_hand.AUDIT_POLICY]
    assert "kube-system/old-cni" in text
    stack.configure(config)


def test_without_the_word_the_cluster_is_refused_untouched(stack):
    before = adopting.files(NODES)
    with stack.edited({"existing_hosts.adopt": None, "kubeadm.cni": None}):
        assert "it is a node of another Kubernetes cluster" in stack.up("--skip-preview", fails=True)
    assert adopting.files(NODES) == before


def test_a_config_that_differs_is_refused_and_destroy_then_resets_nothing(stack):
    before = adopting.processes(NODES)
    with stack.edited({"kubeadm.kubelet_configuration.maxPods": 50}):
        assert "in kubelet_configuration.maxPods" in stack.up("--skip-preview", fails=True)
        stack.destroy()
    assert adopting.processes(NODES) == before


def test_up_takes_it_over_and_restarts_nothing(stack, shop, hosts):
    before = adopting.processes(NODES)
    with adopting.watching_api(hosts["old-lb"]["address"]) as api:
        stack.up()
        api.assert_unbroken()
    assert adopting.processes(NODES) == before
    assert "rackwright" not in on_host("old-w1", "ls /etc/cni/net.d; nft list tables 2>/dev/null || true")
    stack.edit({"existing_hosts.adopt": None})
    assert (stack.changes(), stack.drift()) == ({}, [])
    shop.assert_whole(*NODES)


def test_it_grows_and_gets_backups_encryption_oidc_and_the_firewall(stack, shop, hosts, store):
    issuer = Issuer("old-issuer")
    stack.edit(
        {
            "existing_hosts.hosts.old-w3": hosts["old-w3"],
            "existing_hosts.firewall_adopted": True,
            "pools.general.nodes": [*WORKERS, "old-w3"],
            "pools.general.rules": {"ports": shops.PORT, "remote": OPERATORS},
            "control_plane.allow_from": [OPERATORS, hosts["old-lb"]["address"]],
            "control_plane.backup": store,
            "kubeadm.secrets_encryption": True,
            "kubeadm.oidc": issuer.settings(readers="view"),
        }
    )
    stack.kubectl("create", "secret", "generic", "till", "--from-literal=pin=hush-pin")
    assert "rewriting all Secrets" in stack.up()
    api = hosts["old-lb"]["address"]
    eventually(lambda: status_for(api, issuer.token("reader", "readers")) == 200)
    assert status_for(api, issuer.token("stranger")) == 403
    assert not host_connects("old-lb", hosts["old-c1"]["address"], 2379)
    stack.check_service("old-w1", "old-w3", by_hand.DOMAIN)
    for name in "web", "client":
        stack.stop_pod(name)
    shop.assert_whole(*NODES, "old-w3")


def test_it_is_upgraded_with_its_own_settings(stack, shop):
    stack.edit({"kubeadm.version": VERSION})
    stack.up(timeout=3600)
    assert adopting.versions(stack) == {VERSION}
    assert_has_its_settings(stack, CONTROL)
    assert stack.drift() == []
    shop.assert_whole(*NODES, "old-w3")


def test_it_shrinks_and_a_control_node_is_swapped(stack, shop, hosts):
    stack.edit(
        {
            "existing_hosts.hosts.old-c4": hosts["old-c4"],
            "control_plane.nodes": ["old-c2", "old-c3", "old-c4"],
            "pools.general.nodes": ["old-w2", "old-w3"],
        }
    )
    stack.up()
    assert stack.etcd_members("old-c4") == ["old-c2", "old-c3", "old-c4"]
    assert_has_its_settings(stack, ["old-c4"])
    for node in "old-c1", "old-w1":
        adopting.assert_is_reset(node)
    shop.assert_whole("old-c2", "old-c3", "old-c4", "old-w2", "old-w3")


def test_it_is_restored_on_a_host_that_has_nothing_of_it(stack, shop, store):
    on_host("old-c2", "rackwright-backup-old-control now")
    stack.kubectl("delete", "configmap/ledger", "secret/till")
    on_host("old-c1", f"rm {by_hand.AUDIT_POLICY}")
    for node in "old-c2", "old-c3", "old-c4":
        on_host(node, "systemctl stop kubelet; pkill -9 'kube-apiserver|etcd'")
    stack.edit({"control_plane.nodes": ["old-c1"], "control_plane.restore": "latest"})
    stack.up()
    stack.edit({"control_plane.restore": None})
    assert (
        stack.kubectl("get", "secret", "till", "-o", "go-template={{base64decode .data.pin}}") == "hush-pin"
    )
    assert_has_its_settings(stack, ["old-c1"])
    adopting.assert_is_reset("old-c2")
    shop.resume()
    shop.assert_whole("old-c1", "old-w2", "old-w3")


def test_it_gets_our_cni_once_its_own_is_gone(stack, shop, store):
    stack.edit({"kubeadm.cni": "flannel"})
    assert "still runs a CNI of its own: kube-system/old-cni" in stack.up("--skip-preview", fails=True)
    stack.kubectl("-n", "kube-system", "delete", "daemonset", "old-cni", "--cascade=foreground")
    stack.up()
    listed = ["10-old.conflist.before-rackwright", "10-rackwright.conflist"]
    eventually(lambda: on_host("old-w2", "ls /etc/cni/net.d").split() == listed)
    stack.kubectl("delete", "pods", "--all-namespaces", "--selector", "k8s-app=kube-dns")
    stack.kubectl("delete", "pods", "--all")
    stack.kubectl("delete", "service", "web")
    stack.check_service("old-w2", "old-w3", by_hand.DOMAIN)
    with stack.edited({"kubeadm.cni": "existing"}):
        assert "cannot be changed" in stack.pulumi("preview", fails=True)
    shop.resume()


def test_destroy_lets_go_of_it(stack, shop):
    nodes = ["old-c1", "old-w2", "old-w3"]
    before = adopting.processes(nodes)
    assert "keeps running" in stack.destroy()
    assert adopting.processes(nodes) == before
    for node in nodes:
        assert on_host(node, "ls -d /etc/rackwright /usr/local/sbin/rackwright-* 2>/dev/null || true") == ""
    on_host("old-c1", "pkill kube-apiserver")
    eventually(lambda: stack.kubectl("get", "secret", "till"), 180)
    shop.assert_unbroken()
