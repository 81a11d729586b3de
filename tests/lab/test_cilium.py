"""Cilium and an ingress on existing hosts that have firewalls of their own.

Each test takes the cluster as the one before left it.
"""

import re

import pytest

from rackwright_lab import control
from rackwright_lab.requirements import Requirements
from tests.lab.harness import OPERATORS, ROOT, VERSION, await_boot, eventually, lab, on_host, shipped_config
from tests.lab.site_firewalls import IPTABLES, NFTABLES

pytestmark = [pytest.mark.scenario, pytest.mark.heavy]

BASTION, CONTROL, WORKER = "hive-door", "hive-queen", "hive-bee"
FETCH = "timeout 3 wget -qO- http://web.default.svc.cluster.local/big | wc -c"


@pytest.fixture(scope="module", autouse=True)
def _built():
    """Comes before the process enters the lab, from which it cannot download."""
    lab("start", "--addons", "--cilium")


@pytest.fixture(scope="module")
def stack(new_stack, new_host, key):
    control.call("provide", requirements=Requirements(dns_zones=(("rfc2136", "hive.test"),)))
    hosts = {name: new_host(name) for name in (BASTION, CONTROL, WORKER)}
    for name in hosts:
        await_boot(name)
    on_host(CONTROL, NFTABLES)
    on_host(WORKER, IPTABLES)
    web = shipped_config("web")
    app = (ROOT / "stacks/examples/apps/hello.yaml").read_text().replace("www.web.test", "www.hive.test")
    stack = new_stack("hive")
    stack.configure(
        {
            "name": "hive",
            "existing_hosts": {"hosts": hosts, "ssh": {"private_key": {"file": str(key)}}},
            "bastion": {"node": BASTION, "allow_from": OPERATORS},
            "kubeadm": {"version": VERSION, "cni": "cilium"},
            "control_plane": {"nodes": CONTROL, "run_workloads": True, "endpoint": "bastion"},
            "pools": {"general": {"nodes": WORKER}},
            "dns": {"main": web["dns"]["main"] | {"domain": "hive.test"}},
            "ingress": web["ingress"] | {"domains": "www.hive.test"},
            "manifests": {"hello": {"namespace": "hello", "objects": app}},
        }
    )
    stack.up()
    return stack


def test_a_pod_reaches_one_on_another_node_through_a_service(stack):
    stack.check_service(WORKER, CONTROL)
    assert stack.kubectl("get", "ciliumendpoint", "web", "-ojsonpath={.status.state}") == "ready"
    assert stack.changes() == {}


def test_the_app_is_on_https(stack):
    eventually(
        lambda: lab("exec", "--", "curl", "-fsSm5", "https://www.hive.test") == "Hello from Rackwright\n"
    )


def test_network_policy_is_enforced(stack):
    stack.deny_ingress("web")
    eventually(lambda: stack.kubectl("exec", "client", "--", "sh", "-c", FETCH).strip() == "0", 60)
    stack.kubectl("delete", "networkpolicy", "deny-web")
    eventually(lambda: stack.kubectl("exec", "client", "--", "sh", "-c", FETCH).strip() == "2000000", 60)


def test_an_edit_of_the_values_reaches_every_agent(stack):
    stack.edit({"kubeadm.cni": {"kind": "cilium", "values": {"podLabels": {"edited": "once"}}}})
    stack.up("--skip-preview")
    assert len(stack.kubectl("-n", "kube-system", "get", "pods", "-ledited=once", "-oname").split()) == 2
    assert stack.kubectl("exec", "client", "--", "sh", "-c", FETCH).strip() == "2000000"


def test_destroy_takes_cilium_off_the_hosts(stack):
    stack.destroy()
    listing = "ip link; iptables-save; mount; ps -e; find /etc/cni/net.d /etc/sysctl.d /sys/fs/bpf"
    for name in CONTROL, WORKER:
        assert re.findall(r"(?i).*(?:cilium|lxc|containerd-shim).*", on_host(name, listing)) == []
    # A CertBot leaves the files that it has delivered.
    assert on_host(BASTION, "find /etc /usr/local -name '*rackwright*'") == "/etc/ssl/rackwright"
