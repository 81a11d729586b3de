"""Real libvirt and qemu on a lab host. No guest boots a system here; see the scenarios. They run in order."""

import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from rackwright_lab.build.debian import tool
from tests.lab import hypervisors
from tests.lab.harness import on_host, run

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def config(new_host, key):
    config = hypervisors.config("metal", new_host("metal"), key)
    config["libvirt"]["ssh"]["timeout_seconds"] = 1
    return config


@pytest.fixture(scope="module")
def stack(config, new_stack):
    return new_stack("libvirt", "router")


def attempt(stack, config):
    stack.configure(config)
    return stack.up(fails=True)


def domain():
    return ElementTree.fromstring(on_host("metal", "virsh dumpxml --inactive home-bastion"))


def test_what_a_hypervisor_lacks_is_named(stack, config):
    said = attempt(stack, config)
    assert "lacks a running libvirt with qemu, qemu-img, xorriso, the plain bridge br0" in said
    on_host("metal", "! command -v virsh")


def test_a_prepared_hypervisor_runs_the_domain(stack, config):
    on_host("metal", "ip link add spare type veth peer name far")
    config["libvirt"] |= {"prepare": {"uplink": "spare"}, "pool": "guests"}
    assert "bastion does not answer over SSH" in attempt(stack, config)
    assert on_host("metal", "virsh list --name --autostart") == "home-bastion"
    assert on_host("metal", "virsh pool-list --name --autostart") == "guests"
    assert on_host("metal", "ls /sys/class/net/br0/brif").split() == ["spare", "vnet0"]
    made = domain()
    assert [boot.get("dev") for boot in made.iter("boot")] == ["hd", "network"]
    assert made.find(".//mac").get("address") == "52:54:00:48:42:35"
    assert made.findtext("memory") == str(768 * 1024)
    assert "4.00 GiB" in on_host("metal", "virsh vol-list --details guests")


def test_destroy_deletes_our_guest_and_its_disk_alone(stack):
    on_host("metal", "virsh vol-create-as guests theirs 1M")
    stack.destroy()
    assert on_host(
        "metal", "virsh list --all --name; ls /var/lib/libvirt/{images-guests,rackwright}/* || true"
    ).split() == ["/var/lib/libvirt/images-guests/theirs"]


def test_a_vlan_on_open_vswitch_and_huge_pages(stack, config):
    # Without the kernel's module, the switch runs in user space.
    on_host(
        "metal",
        """apt-get install -y -qq --no-install-recommends openvswitch-switch >/dev/null || true
        ln -sf /bin/true /usr/share/openvswitch/scripts/ovs-kmod-ctl; systemctl restart openvswitch-switch
        ovs-vsctl add-br br-lan -- set bridge br-lan datapath_type=netdev""",
    )
    libvirt = config["libvirt"]
    libvirt["network"] |= {"bridge": "br-lan", "open_vswitch": True, "vlan": 102}
    libvirt["prepare"] = True
    libvirt["sizes"]["small"]["hugepages"] = True
    assert "needs 768 MB of huge pages" in attempt(stack, config)
    assert domain().find("memoryBacking/hugepages") is not None

    libvirt["sizes"]["small"]["hugepages"] = False
    assert "bastion does not answer over SSH" in attempt(stack, config)
    assert on_host("metal", "ovs-vsctl get port $(ovs-vsctl list-ports br-lan) tag") == "102"


def test_the_usb_command_refuses_a_mounted_device(tmp_path, key):
    image, place, config = tmp_path / "stick", tmp_path / "mounted", tmp_path / "usb.yaml"
    config.write_text(f"hostname: box\npublic_keys: {{file: {key}.pub}}\nmirror: http://127.0.0.1:1")
    place.mkdir()
    run(*tool("mke2fs"), "-q", image, "8M")
    run("mount", "--options=loop", image, place)
    try:
        device = run("findmnt", "--noheadings", "--output=SOURCE", place).strip()
        command = Path(sys.executable).parent / "rackwright", "usb-installer", "--yes", config, device
        assert "mounted or in use" in run(*command, fails=True)
    finally:
        run("umount", place)
