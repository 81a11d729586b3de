"""Pure functions that build a guest's libvirt domain XML and its cloud-init network config."""

from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rackwright.clouds.libvirt.settings import Guest, Network, Size


def xml(name: str, uuid: str, guest: Guest, size: Size, network: Network, *, kvm: bool, pxe: bool) -> str:
    """Return a guest's domain XML. It has no disks, because their paths are known only on the hypervisor."""
    domain = Element("domain", type="kvm" if kvm else "qemu")
    SubElement(domain, "name").text = name
    SubElement(domain, "uuid").text = uuid
    SubElement(domain, "vcpu").text = str(size.vcpus)
    SubElement(domain, "memory", unit="MiB").text = str(size.ram_mb)
    if size.hugepages:
        SubElement(SubElement(domain, "memoryBacking"), "hugepages")
    SubElement(domain, "cpu", mode="host-passthrough" if kvm else "maximum")
    SubElement(SubElement(domain, "features"), "acpi")
    system = SubElement(domain, "os")
    SubElement(system, "type", arch="x86_64", machine="q35").text = "hvm"
    # The firmware skips a blank disk, so a PXE guest boots from the network only until it is installed.
    for device in ["hd", "network"] if pxe else ["hd"]:
        SubElement(system, "boot", dev=device)
    SubElement(system, "bios", useserial="yes", rebootTimeout="10000")

    devices = SubElement(domain, "devices")
    interface = SubElement(devices, "interface", type="bridge")
    SubElement(interface, "source", bridge=network.bridge)
    SubElement(interface, "mac", address=guest.hardware_address)
    SubElement(interface, "model", type="virtio")
    if network.open_vswitch:
        SubElement(interface, "virtualport", type="openvswitch")
    if network.vlan:
        SubElement(SubElement(interface, "vlan"), "tag", id=str(network.vlan))
    serial = SubElement(devices, "serial", type="pty")
    SubElement(serial, "log", file=f"/var/log/libvirt/qemu/{name}-console.log", append="on")
    # The boot loader of Debian's cloud images restarts a machine that has no display.
    SubElement(SubElement(devices, "video"), "model", type="vga")
    SubElement(SubElement(devices, "rng", model="virtio"), "backend", model="random").text = "/dev/urandom"
    indent(domain)
    return tostring(domain, encoding="unicode")


def network_config(guest: Guest, network: Network, *, pxe: bool) -> dict[str, Any]:
    """Return the cloud-init network config that gives a guest its static address."""
    if pxe:
        return {"config": "disabled"}  # The installer has already configured the network.
    subnet = {
        "type": "static",
        "address": f"{guest.address}/{network.range.prefixlen}",
        "gateway": network.gateway,
        "dns_nameservers": list(network.dns_servers),
    }
    interface = {
        "type": "physical",
        "name": "eth0",
        "mac_address": guest.hardware_address,
        "subnets": [subnet],
    }
    return {"version": 1, "config": [interface]}
