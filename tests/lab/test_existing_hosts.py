"""Kubernetes on hosts that have firewalls of their own, behind HAProxy, from a private mirror."""

import json

import pytest

from rackwright_lab import addresses, paths
from rackwright_lab.addresses import STRANGER
from rackwright_lab.site import pki
from tests.lab.harness import (
    OPERATORS,
    VERSION,
    await_boot,
    connects,
    eventually,
    host_connects,
    lab,
    on_host,
)
from tests.lab.site_firewalls import FIREWALLD, IPTABLES, NFTABLES

pytestmark = [pytest.mark.long, pytest.mark.heavy]

MIRROR = f"https://{addresses.PRIVATE_MIRROR}"
SITE_FIREWALLS = {"gate": "true", "brain": NFTABLES, "left": IPTABLES, "right": FIREWALLD}
SITE_SERVICES = "for port in 9000 9001; do systemd-run python3 -m http.server $port; done"
SITE_RULES = {
    "brain": "nft list table inet site",
    "left": "iptables -S INPUT; iptables -S FORWARD",
    "right": "firewall-cmd --list-all; firewall-cmd --permanent --list-all-zones",
}


@pytest.fixture(scope="module")
def hosts(new_host):
    found = {name: new_host(name) for name in SITE_FIREWALLS}
    for name, script in SITE_FIREWALLS.items():
        await_boot(name)
        on_host(name, f"{script}\n{SITE_SERVICES}")
    return found


@pytest.fixture(scope="module")
def rules_before(hosts):
    return {name: on_host(name, command) for name, command in SITE_RULES.items()}


@pytest.fixture(scope="module")
def config(hosts, key):
    return {
        "name": "racks",
        "existing_hosts": {
            "hosts": hosts,
            "ssh": {"user": "debian", "private_key": {"file": str(key)}},
            "site": {
                "proxy": f"http://{addresses.SERVICES}:{addresses.PROXY_PORT}",
                "ca_certificates": {"file": str(pki.PRIVATE.certificate)},
                "registry_mirrors": dict.fromkeys(["registry.k8s.io", "ghcr.io", "docker.io"], MIRROR),
                "os_repositories": {"site.list": f"deb {MIRROR}/debian bookworm main"},
                "only_these_repositories": True,
            },
        },
        "bastion": {"node": "gate", "allow_from": OPERATORS},
        "kubeadm": {
            "version": VERSION,
            "kubernetes_repository": MIRROR,
            "containerd_repository": f"{MIRROR}/linux",
        },
        "control_plane": {"nodes": ["brain"], "endpoint": {"kind": "bastion", "port": 8443}},
        "pools": {
            "work": {"nodes": ["left", "right"], "rules": {"ports": "30000-32767", "remote": OPERATORS}}
        },
    }


@pytest.fixture(scope="module")
def stack(new_stack, rules_before):
    return new_stack("racks")


def test_a_wrong_host_key_stops_the_first_step(stack, config, hosts):
    mixed = hosts | {"gate": hosts["gate"] | {"host_key": hosts["left"]["host_key"]}}
    stack.configure(config | {"existing_hosts": config["existing_hosts"] | {"hosts": mixed}})
    said = stack.up(fails=True)
    assert "gate presented a host key other than the pinned one" in said
    assert "Traceback" not in said
    on_host("gate", "test ! -e /etc/rackwright")


def test_a_firewall_that_would_lock_us_out_is_refused(stack, config, hosts):
    stack.configure(config | {"bastion": {"node": "gate", "allow_from": "10.9.0.0/16"}})
    assert f"its firewall would lock out {addresses.OPERATOR}" in stack.up(fails=True)
    assert connects(hosts["gate"]["address"], 22)


def test_the_cluster_comes_up_through_the_proxy_and_the_mirror_alone(stack, config, hosts):
    log = paths.LOGS / "mirror.log"
    log.write_text("")
    stack.configure(config)
    stack.up()
    assert stack.ready_nodes() == ["brain", "left", "right"]
    requests = {tuple(line.split()[:2]) for line in log.read_text().splitlines()}
    # The hosts of another test file may use the mirror at the same time.
    ours = {addresses.SERVICES, *(host["address"] for host in hosts.values())}
    assert {each for each in requests if each[0] in ours} == {(addresses.SERVICES, addresses.PRIVATE_MIRROR)}
    stack.up("--expect-no-changes")


def test_pods_talk_across_the_sites_firewalls(stack):
    stack.check_service("left", "right")


def test_the_clusters_ports_are_guarded_and_the_sites_rules_hold(stack, hosts):
    gate, brain, left, right = (hosts[name]["address"] for name in SITE_FIREWALLS)
    assert [connects(gate, port) for port in (22, 8443, 9001)] == [True, True, True]
    assert [connects(gate, port, STRANGER) for port in (22, 8443, 9001)] == [False, False, True]
    for address in brain, left, right:
        assert [connects(address, port) for port in (22, 9000, 9001, 10250)] == [True, True, False, False]
    assert not host_connects("left", brain, 2379)
    port = json.loads(stack.kubectl("get", "service", "web", "-o", "json"))["spec"]["ports"][0]["nodePort"]
    assert [connects(left, port), connects(right, port)] == [True, True]
    assert [connects(left, port, STRANGER), connects(brain, port)] == [False, False]


def test_the_rules_outlive_a_reload_of_the_sites_and_a_reboot(stack, hosts):
    on_host("brain", "systemctl reload nftables")
    eventually(lambda: "rackwright" in on_host("brain", "nft list tables"))
    eventually(lambda: host_connects("left", hosts["brain"]["address"], 6443))
    lab("host", "stop", "gate")
    lab("host", "start", "gate")
    eventually(stack.ready_nodes)
    assert not connects(hosts["gate"]["address"], 8443, STRANGER)


def test_another_stack_cannot_take_a_host(new_stack, config):
    other = new_stack("rival")
    other.configure(config)
    assert "it is in use as rackwright/racks/racks/bastion/gate" in other.up(fails=True)


def test_a_dropped_host_is_given_back_and_can_join_again(stack, config):
    stack.configure(config | {"pools": {"work": config["pools"]["work"] | {"nodes": ["left"]}}})
    stack.up()
    assert sorted(stack.nodes()) == ["brain", "left"]
    on_host("right", "test ! -e /etc/kubernetes/kubelet.conf && ! pgrep -x kubelet")
    stack.configure(config)
    stack.up()
    assert stack.ready_nodes() == ["brain", "left", "right"]


def test_a_new_host_reaches_the_one_that_the_same_edit_drops(stack, hosts, new_host):
    spare = new_host("spare")
    await_boot("spare")
    reach = f"[[ $HOSTNAME != spare ]] || timeout 5 bash -c '</dev/tcp/{hosts['right']['address']}/10250'"
    stack.edit(
        {
            "existing_hosts.hosts.spare": spare,
            "pools.work.nodes": ["left", "spare"],
            "pools.work.before_join": {"name": "reach", "script": reach},
        }
    )
    stack.up()
    assert sorted(stack.nodes()) == stack.ready_nodes() == ["brain", "left", "spare"]
    assert stack.changes() == {}


def test_destroy_gives_the_hosts_back(stack, hosts, rules_before):
    stack.destroy()
    assert {name: on_host(name, command) for name, command in SITE_RULES.items()} == rules_before
    for name, entry in hosts.items():
        assert on_host(name, "pgrep -l 'kube|etcd|haproxy|flannel' || true") == ""
        assert on_host(name, "find /etc /usr/local -name '*rackwright*' -o -name '*.disabled'") == ""
        assert connects(entry["address"], 22, STRANGER)
