"""What Rackwright leaves alone on existing hosts, and whom their firewall lets in.

No cluster is formed. Listeners and files stand for one, and a network namespace behind a bridge for a pod.
"""

import subprocess

import pytest

from tests.lab.harness import (
    OPERATORS,
    RELEASED_0_2,
    ROOT,
    VERSION,
    await_boot,
    connects,
    eventually,
    new_key,
    on_host,
    run,
)
from tests.lab.site_firewalls import FIREWALLD, NFTABLES

pytestmark = pytest.mark.long

API, ETCD, KUBELET, SITE_BLOCKS, SITE_ALLOWS = PORTS = 6443, 2379, 10250, 9001, 9000
LISTEN = """systemd-run -u listeners python3 -c '
import signal, socket
kept = [socket.create_server(("", port), backlog=500) for port in {}]
signal.pause()'"""
FOREIGN_NODE = f"""
mkdir -p /etc/kubernetes /var/lib/etcd/member /etc/salt/pki/minion /etc/salt/minion.d
echo theirs | tee /etc/kubernetes/kubelet.conf /var/lib/etcd/member/data
echo theirs >/etc/salt/pki/minion/minion_master.pub
echo 'master: 192.0.2.250' >/etc/salt/minion.d/master.conf
systemd-run -u salt-minion sleep infinity
runuser -u debian sudo true  # its first use leaves a file of its own
{LISTEN.format(PORTS)}
"""
EVERYTHING = """
find /etc /home /root /usr/local /var/lib/etcd -type f -exec sha256sum {} + | sort
find /etc /run /usr/local /var -name '*rackwright*'
systemctl is-active salt-minion listeners
"""


@pytest.fixture(scope="module")
def ssh(key):
    return {"user": "debian", "private_key": {"file": str(key)}}


@pytest.fixture(scope="module")
def foreign(new_host, tmp_path_factory):
    """Its entry, and a second key that it lets in."""
    entry = new_host("theirs")
    await_boot("theirs")
    colleague = new_key(tmp_path_factory.mktemp("colleague") / "id").with_suffix(".pub").read_text().strip()
    on_host("theirs", f"{FOREIGN_NODE}\necho {colleague} >>/home/debian/.ssh/authorized_keys")
    eventually(lambda: connects(entry["address"], ETCD))
    return entry, colleague


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("kubernetes", "it is a node of another Kubernetes cluster"),
        ("kubespray", "it is a node of another Kubernetes cluster"),
        ("swarm", "it is a node of a Kubernetes cluster"),
        ("salt", "it is a minion of another master, 192.0.2.250"),
    ],
)
def test_a_node_of_another_cluster_is_refused_and_stays_as_it_was(new_stack, foreign, ssh, program, cause):
    entry, colleague = foreign
    control = {
        "nodes": ["theirs"],
        "allow_from": OPERATORS,
        "endpoint": {"kind": "external", "address": entry["address"]},
    }
    sections = {
        "kubernetes": {"control_plane": control, "kubeadm": {"version": VERSION}},
        "kubespray": {"control_plane": control},
        "swarm": {"control_plane": {"nodes": ["theirs"], "allow_from": OPERATORS}},
        "salt": {"salt_master": {"node": "theirs", "allow_from": OPERATORS}},
    }
    hosts = {"hosts": {"theirs": entry}, "ssh": ssh | {"revoked_keys": [colleague]}}
    stack, before = new_stack(f"refused-{program}"), on_host("theirs", EVERYTHING)
    stack.configure({"program": program, "name": "ours", "existing_hosts": hosts, **sections[program]})

    assert cause in stack.up(fails=True)
    assert [port for port in PORTS if not connects(entry["address"], port)] == []
    assert on_host("theirs", EVERYTHING) == before
    stack.destroy()
    assert on_host("theirs", EVERYTHING) == before


# By host: the site's firewall, the distribution, its settings, and the interface that the pod is behind.
CLUSTERS = {
    "flannel": (NFTABLES, "kubeadm", {}, "cni0"),
    "routed": (NFTABLES, "kubeadm", {"cni": {"kind": "none", "routed": True}}, "kube-bridge"),
    "calico": (FIREWALLD, "kubespray", {"service_cidr": "10.96.0.0/12"}, "cali12ab"),
}
IN_SERVICE_CIDR, IN_POD_CIDR, POD = "10.100.0.5", "10.244.9.5", "10.244.0.2"
ADD_POD = f"""
sysctl -qw net.ipv4.ip_forward=1
ip netns add pod
ip link add "$interface" type veth peer name eth0 netns pod
ip address add 10.244.0.1/24 dev "$interface"; ip link set "$interface" up
ip -n pod address add {POD}/24 dev eth0; ip -n pod link set eth0 up
ip -n pod route add default via 10.244.0.1
ip netns exec pod python3 -m http.server 8080 </dev/null >/dev/null 2>&1 &
"""
PROBE = """python3 -c '
import socket
for port in {ports}:
    try:
        socket.create_connection(("{address}", port), 1, ("{source}", 0))
        print(port)
    except OSError:
        pass'"""


def reached(host, source, address, ports=PORTS, inside=""):
    return set(
        map(int, on_host(host, inside + PROBE.format(ports=ports, address=address, source=source)).split())
    )


@pytest.fixture(scope="module")
def nodes(new_host, foreign):
    """Their addresses. `theirs` is their neighbour, and has an address in each of the cluster's CIDRs."""
    entries = {name: new_host(name) for name in CLUSTERS}
    neighbour = foreign[0]["address"]
    for address in IN_SERVICE_CIDR, IN_POD_CIDR:
        on_host("theirs", f"ip address add {address}/32 dev lo")
    for name, (site_firewall, *_) in CLUSTERS.items():
        await_boot(name)
        routes = "".join(f"ip route add {each} via {neighbour}\n" for each in (IN_SERVICE_CIDR, IN_POD_CIDR))
        on_host(name, routes + site_firewall)
    return entries


@pytest.fixture(scope="module")
def stack(new_stack, nodes, ssh):
    stack = new_stack("guarded", "unformed")
    clusters = {
        name: {"host": nodes[name], "kind": kind, "settings": settings}
        for name, (_, kind, settings, _) in CLUSTERS.items()
    }
    stack.configure({"clusters": clusters, "ssh": ssh, "allow_from": OPERATORS})
    return stack


@pytest.fixture(scope="module")
def as_released(tmp_path_factory):
    """The variables with which a program of these tests gets the library of release 0.2.0."""
    old = tmp_path_factory.mktemp("released")
    run("git", "-C", ROOT, "archive", "-o", old / "all.tar", RELEASED_0_2, "components")
    run("tar", "-xf", "all.tar", cwd=old)
    return {"PYTHONPATH": old / "components"}


@pytest.fixture(scope="module")
def running(stack, nodes, as_released):
    stack.up(env=as_released)
    for name, (*_, interface) in CLUSTERS.items():
        on_host(name, f"interface={interface}\n{ADD_POD}\n{LISTEN.format(PORTS)}")
    return {name: entry["address"] for name, entry in nodes.items()}


def test_an_upgrade_shuts_out_neighbours_with_addresses_in_the_clusters_cidrs(stack, running):
    for address in running.values():
        eventually(lambda address=address: reached("theirs", IN_SERVICE_CIDR, address) == set(PORTS), 20)
    assert set(stack.changes().values()) <= {"create", "update"}
    stack.up()

    from_services = {name: reached("theirs", IN_SERVICE_CIDR, each) for name, each in running.items()}
    assert from_services == {name: {SITE_ALLOWS} for name in CLUSTERS}
    from_pods = {name: reached("theirs", IN_POD_CIDR, each) for name, each in running.items()}
    # A routed CNI's pods do arrive that way. Beside firewalld, such an address reaches nothing.
    assert from_pods == {"flannel": {SITE_ALLOWS}, "routed": {SITE_ALLOWS, API, KUBELET}, "calico": set()}


def test_pods_still_reach_the_api_and_the_kubelet(running):
    for name, address in running.items():
        assert reached(name, POD, address, (API, KUBELET), "ip netns exec pod ") == {API, KUBELET}, name


def test_only_a_routed_cni_takes_packets_for_pods_from_the_nodes_network(running):
    def reaches_pod(address):
        on_host("theirs", f"ip route replace {POD} via {address}")
        return bool(reached("theirs", IN_POD_CIDR, POD, (8080,)))

    assert [name for name, address in running.items() if reaches_pod(address)] == ["routed"]


def test_a_host_keeps_its_claim_and_its_firewall_until_every_undo_script_has_worked(stack, running):
    undo = "/etc/rackwright/release.d/40-stubborn"
    on_host("flannel", f"echo 'test -e /run/mended' >{undo}")
    assert f"{undo} has failed" in stack.pulumi("destroy", "--yes", fails=True)
    on_host("flannel", f"test -e {undo}; test -e /etc/rackwright/owner; nft list table inet rackwright")

    on_host("flannel", "touch /run/mended")
    stack.destroy()
    for name in running:
        assert (
            on_host(
                name, "find /etc /usr/local -name '*rackwright*'; nft list ruleset | grep rackwright || :"
            )
            == ""
        )


def test_the_options_of_keys_reach_a_running_server_and_a_new_one(new_stack, as_released, tmp_path):
    free, backup, elsewhere, former = keys = [new_key(tmp_path / name) for name in "abcd"]
    before = ["", 'command="echo backup only" ', 'from="192.0.2.0/24" ', "# "]
    lines = [text + key.with_suffix(".pub").read_text() for text, key in zip(before, keys, strict=True)]
    stack = new_stack("keys", "bastions")
    stack.configure({"bastions": ["old"], "public_keys": lines, "allow_from": OPERATORS})

    def answers(bastion):
        options = [
            "IdentitiesOnly=yes",
            "BatchMode=yes",
            "StrictHostKeyChecking=no",
            "UserKnownHostsFile=/dev/null",
        ]
        ssh = [
            "ssh",
            "-F",
            "/dev/null",
            *(f"-o{each}" for each in options),
            f"debian@{stack.outputs()[bastion]}",
        ]
        tries = {
            key: subprocess.run([*ssh, "-i", key, "echo shell"], capture_output=True, text=True)
            for key in keys
        }
        return {key: done.stdout.strip() for key, done in tries.items() if done.returncode == 0}

    stack.up(env=as_released)
    assert answers("old") == dict.fromkeys([free, backup, elsewhere, former], "shell")
    stack.edit({"bastions": ["old", "new"]})
    stack.up()
    for bastion in "old", "new":
        assert answers(bastion) == {free: "shell", backup: "backup only"}
