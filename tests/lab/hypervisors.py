"""A lab host as a hypervisor. It has no KVM, so guests are emulated."""

from tests.lab.harness import OPERATORS, await_boot, on_host

NETWORK = {"cidr": "192.0.2.0/24", "gateway": "192.0.2.1", "dns_servers": "198.51.100.1"}

# A lab host may not change the kernel's settings or load a module.
_CONFINED = """
mkdir -p /etc/libvirt
printf '%s\\n' 'security_driver = "none"' 'cgroup_controllers = []' 'namespaces = []' 'remember_owner = 0' \\
  >/etc/libvirt/qemu.conf
"""
# Its own interface goes into a bridge, as a hypervisor's network settings would have it.
BRIDGE = """
address=$(ip -o -4 address show eth0 | awk '{ print $4 }')
ip link add br0 address $(cat /sys/class/net/eth0/address) type bridge
ip address flush eth0; ip link set eth0 master br0; ip link set br0 up
ip address add $address dev br0; ip route add default via 192.0.2.1
"""


def config(name, entry, key):
    await_boot(name)
    on_host(name, _CONFINED)
    return {
        "name": "home",
        "libvirt": {
            "hosts": {name: entry},
            "ssh": {"private_key": {"file": str(key)}},
            "kvm": False,
            "network": {"bridge": "br0", **NETWORK},
            "sizes": {"small": {"vcpus": 1, "ram_mb": 768, "disk_gb": 4}},
            "guests": {"bastion": {"address": "192.0.2.210", "mac": "52:54:00:48:42:35"}},
            "image": "pxe",
        },
        "bastion": {"size": "small", "allow_from": OPERATORS},
    }
