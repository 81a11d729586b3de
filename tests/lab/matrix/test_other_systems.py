"""Debian 13 hosts that stand in for other systems. Each test takes their cluster as the last left it.

`centos` has the real dnf and rpm, and no apt. It shows nothing about SELinux or the real packages. `ubuntu`
has sudo-rs and the Rust coreutils, in Debian's releases of them.
"""

import os
from pathlib import Path

import pytest

from rackwright_lab import access, paths
from rackwright_lab.requirements import Requirements
from tests.lab.harness import OPERATORS, await_boot, on_host, run

FIRST, NEXT = "1.35.4", "1.36.8"
REQUIREMENTS = Requirements().plus(["debian-13"], [FIRST, NEXT])
NODES = ["centos", "ubuntu"]

_INSTALL = "apt-get update; DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends"
_AS_CENTOS = rf"""
{_INSTALL} dnf gnupg iptables nftables rpm runc
rm /etc/os-release /usr/bin/{{apt,apt-get,apt-mark,dpkg,dpkg-query}}
printf '%s\n' ID=stand-in 'ID_LIKE="rhel centos fedora"' VERSION_ID=10 PRETTY_NAME=Stand-in >/etc/os-release
mkdir -p /etc/dnf/vars /etc/yum.repos.d
echo 10 >/etc/dnf/vars/releasever
printf '%s\n' [baseos] name=baseos baseurl=http://198.51.100.1/baseos gpgcheck=1 \
  gpgkey=http://198.51.100.1/baseos/key >/etc/yum.repos.d/baseos.repo
"""
_AS_UBUNTU = f"""
{_INSTALL} rust-coreutils sudo-rs
for program in /usr/lib/cargo/bin/coreutils/* /usr/lib/cargo/bin/sudo; do
  [[ ! -e /usr/bin/${{program##*/}} ]] || ln -sf "$program" /usr/bin/
done
"""


@pytest.fixture(scope="module")
def rpms(new_host):
    new_host("packager", "debian-13")
    await_boot("packager")
    on_host("packager", "cat >/root/make-rpms.sh", input=(Path(__file__).parent / "make-rpms.sh").read_text())
    on_host("packager", f"bash /root/make-rpms.sh {FIRST} {NEXT}")
    packed = access.on_host("packager", ["tar", "-C", "/srv/rpms", "-c", "."])
    run("bash", "-o", "pipefail", "-c", '"$@" | tar -x', "copy", *packed, cwd=paths.OWN_DOWNLOADS)


@pytest.fixture(scope="module")
def stack(new_stack, new_host, key, rpms):
    hosts = {name: new_host(name, "debian-13") for name in NODES}
    for name, script in zip(NODES, (_AS_CENTOS, _AS_UBUNTU), strict=True):
        await_boot(name)
        on_host(name, script)
    assert "sudo-rs" in on_host("ubuntu", "sudo --version 2>&1")
    assert "GNU" not in on_host("ubuntu", "install --version")
    stack = new_stack("others")
    stack.configure(
        {
            "name": "others",
            "existing_hosts": {"hosts": hosts, "ssh": {"user": "debian", "private_key": {"file": str(key)}}},
            "kubeadm": {"version": FIRST},
            "control_plane": {
                "nodes": ["ubuntu"],
                "endpoint": {"kind": "external", "address": hosts["ubuntu"]["address"]},
                "run_workloads": True,
                "allow_from": OPERATORS,
            },
            "pools": {"general": {"nodes": ["centos"]}},
        }
    )
    yield stack
    if not os.environ.get("KEEP_LAB"):
        stack.destroy()


def test_create(stack):
    """Stand-ins: a node with sudo-rs and the Rust coreutils, and one with dnf, form a cluster."""
    stack.up()
    assert stack.ready_nodes() == NODES
    assert on_host("centos", "rpm -q --qf '%{VERSION}' kubelet") == FIRST
    stack.check_service(*NODES)


def test_upgrade(stack):
    """Stand-ins: that cluster is upgraded, and a changed setting reaches both nodes."""
    stack.edit({"kubeadm.version": NEXT, "kubeadm.kubelet_configuration": {"maxPods": 77}})
    stack.up()
    for node in stack.nodes().values():
        assert node["status"]["nodeInfo"]["kubeletVersion"] == f"v{NEXT}"
        assert node["status"]["capacity"]["pods"] == "77"
    assert on_host("centos", "rpm -q --qf '%{VERSION}' kubelet") == NEXT


def test_destroy(stack):
    """Stand-ins: `destroy` gives both hosts back."""
    stack.destroy()
    for node in NODES:
        assert on_host(node, "pgrep -l 'kube|etcd' || true; find /etc /usr/local -name '*rackwright*'") == ""
