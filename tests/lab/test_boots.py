"""Emulated machines that boot for real. They take minutes each, and need qemu, OVMF and GRUB's tools here."""

import hashlib
import subprocess

import pytest
import yaml

from rackwright_lab import paths
from rackwright_lab.build import boot_media
from rackwright_lab.systems import DEBIAN_12
from tests.lab import hypervisors
from tests.lab.harness import OPERATORS, ROOT, eventually, lab, on_host, run
from tests.unit.test_examples import blocks

pytestmark = pytest.mark.scenario
INSTALL, WRITE = blocks(ROOT / "docs/installer.md", "sh")[0].replace("sudo ", "").splitlines()
MIRROR = "http://198.51.100.1/debian"
INSTALLER = {"release": "bookworm", "mirror": MIRROR, "kernel_arguments": "console=ttyS0"}


@pytest.fixture(scope="module", autouse=True)
def _media():
    """Before this process enters the lab, from which it cannot download."""
    run("dpkg", "--status", *INSTALL.split()[2:])
    boot_media.installer.get()
    boot_media.guest_images[DEBIAN_12].get()


@pytest.fixture(scope="module")
def metal(new_host, key):
    config = hypervisors.config("metal", new_host("metal"), key)
    on_host("metal", hypervisors.BRIDGE)
    config["libvirt"]["prepare"] = True
    return config


def test_a_cloud_image_becomes_a_node(metal, new_stack, key):
    file = boot_media.guest_images[DEBIAN_12].path / boot_media.image_file(DEBIAN_12)
    image = {
        "url": f"http://deb.debian.org/{boot_media.image_file(DEBIAN_12)}",
        "checksum": hashlib.sha256(file.read_bytes()).hexdigest(),
    }
    stack = new_stack("guest", "router")
    stack.configure(metal | {"libvirt": metal["libvirt"] | {"images": {"debian": image}, "image": "debian"}})
    stack.up()
    for name in "ssh_config", "known_hosts":
        (stack.folder / name).write_text(stack.outputs()[name])
    (stack.folder / "ssh_key").symlink_to(key)
    probe = "hostname; df -BG --output=size / | tail -1; ls /etc/ssh/*ecdsa* 2>/dev/null | wc -l"
    assert run("ssh", "-F", "ssh_config", "bastion", probe, cwd=stack.folder).split() == [
        "bastion",
        "4G",
        "0",
    ]
    assert stack.changes() == {}
    stack.destroy()
    assert on_host("metal", "virsh list --all --name") == ""


def test_a_guest_boots_from_the_network_into_the_installer_with_our_preseed(metal, new_stack):
    libvirt = metal["libvirt"] | {"guests": {"salt": "192.0.2.211"}}
    libvirt["ssh"] = libvirt["ssh"] | {"timeout_seconds": 1}
    stack = new_stack("netboot")
    bastion = {"node": "metal", "allow_from": OPERATORS, "netboot": INSTALLER}
    stack.configure(
        {**metal, "program": "salt", "libvirt": libvirt, "bastion": bastion, "salt_master": {"size": "small"}}
    )
    # The lab's mirror has none of the installer's own parts, so the install ends there.
    assert "salt does not answer over SSH" in stack.up(fails=True)
    eventually(
        lambda: "192.0.2.211 198.51.100.1 /debian/dists/bookworm/" in (paths.LOGS / "mirror.log").read_text(),
        600,
    )
    served = on_host("metal", "journalctl -u rackwright-netboot-http -o cat")
    assert [name for name in ("preseed.cfg", "choose-disk", "finish") if name not in served] == []
    kernel = "/srv/rackwright-netboot/files/linux"
    current = on_host("metal", f"sha256sum {kernel}; echo older >{kernel}")
    assert on_host("metal", f"systemctl start rackwright-netboot-debian; sha256sum {kernel}") == current
    stack.destroy()
    on_host("metal", "test ! -e /srv/rackwright-netboot -a ! -e /usr/local/sbin/rackwright-netboot-debian")


@pytest.fixture(scope="module")
def stick(site, key, tmp_path_factory):
    """Written to a device. The installer reports on the serial line what it has been told."""
    folder = tmp_path_factory.mktemp("usb")
    report = "sh -c 'echo told $(debconf-get mirror/http/hostname) $(grep -c xfs /choose-disk)' >/dev/ttyS0"
    settings = {
        **INSTALLER,
        "hostname": "box",
        "public_keys": {"file": f"{key}.pub"},
        "partitions": [{"mount": "/", "filesystem": "xfs"}],
        "preseed": f"d-i preseed/early_command string {report}",
    }
    (folder / "metal.yaml").write_text(yaml.safe_dump(settings))
    run("truncate", "--size=128M", folder / "stick")
    device = run("losetup", "--find", "--show", folder / "stick").strip()
    try:
        lab("exec", "--", "bash", "-c", WRITE.replace("/dev/sdX", device), input="yes\n", cwd=folder)
    finally:
        run("losetup", "--detach", device)
    return folder / "stick"


@pytest.mark.parametrize("firmware", [[], ["-bios", "/usr/share/ovmf/OVMF.fd"]], ids=["bios", "uefi"])
def test_the_usb_stick_boots_the_installer_with_our_preseed(stick, firmware, tmp_path):
    (log := tmp_path / "serial").touch()
    usb = "-device", "qemu-xhci", "-device", "usb-storage,drive=stick"
    drive = "-drive", f"if=none,id=stick,format=raw,readonly=on,file={stick}"
    quiet = "-nic", "none", "-display", "none", "-serial", f"file:{log}"
    machine = subprocess.Popen(["qemu-system-x86_64", "-m", "768", *firmware, *usb, *drive, *quiet])
    try:
        eventually(lambda: b"told 198.51.100.1 1" in log.read_bytes(), 400)
    finally:
        machine.kill()
        machine.wait()
