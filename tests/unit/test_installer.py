"""The installer's scripts on made-up disks, and the USB command's guards."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from rackwright.clouds.installer import medium, preseed
from rackwright.clouds.installer.settings import Installer
from rackwright.config import ConfigError, parse
from tests.unit.mocks import HOST_KEY, declare_stack

COMMAND = Path(sys.executable).parent / "rackwright"
TOOLS = """
list-devices() { ls ROOT/sys/block | sed 's,^,/dev/,'; }
debconf-set() { echo "$1=$2"; }
logger() { echo "stopped: $3"; }
sleep() { false; }
dd() { [ ! -e "ROOT/sys/block/${1##*/}/unreadable" ]; }
blkid() { return "$(cat "ROOT/sys/block/${2##*/}/blkid")"; }
chroot() { :; }
"""


def run_script(name, root, keys=(HOST_KEY,), **settings):
    target = preseed.Target(hostname="box", user="debian", public_keys=keys)
    text = preseed.files(parse(Installer, settings, "installer"), target, {})[name]
    for path in "/sys/", "/tmp/", "/target", "/dev/console", "/dev/tty0":
        text = text.replace(path, f"ROOT{path}")
    (root / "tmp").mkdir()
    (root / "dev").mkdir()
    script = (TOOLS + text).replace("ROOT", str(root))
    return subprocess.run(["bash", "-c", script], capture_output=True, text=True, cwd=root).stdout


def add_disk(root, name, ro=0, removable=0, used=False, blkid=2, readable=True):
    folder = root / "sys/block" / name
    (folder / f"{name}1").mkdir(parents=True)
    (folder / "ro").write_text(f"{ro}\n")
    (folder / "removable").write_text(f"{removable}\n")
    (folder / "blkid").write_text(str(blkid))
    if not readable:
        (folder / "unreadable").touch()
    if used:
        (folder / f"{name}1/partition").touch()


@pytest.mark.parametrize(
    ("disks", "settings", "outcome"),
    [
        ({"sda": {"removable": 1}, "vda": {}, "vdb": {"ro": 1}}, {}, "partman-auto/disk=/dev/vda"),
        ({"sda": {}, "sdb": {}}, {}, "stopped: there are several disks"),
        ({"sda": {}, "sdb": {}}, {"disk": "/dev/sdb"}, "partman-auto/disk=/dev/sdb"),
        ({"sda": {"used": True}}, {}, "stopped: /dev/sda is not blank"),
        ({"sda": {"used": True}}, {"wipe": True}, "partman-auto/disk=/dev/sda"),
        ({"sda": {"removable": 1}}, {}, "stopped: there is no fixed disk"),
        ({"sda": {"blkid": 0}}, {}, "stopped: /dev/sda is not blank"),
        ({"sda": {"blkid": 8}}, {}, "stopped: /dev/sda is not blank"),
        ({"sda": {"blkid": 127}}, {}, "stopped: blkid cannot tell"),
        ({"sda": {"readable": False}}, {}, "stopped: /dev/sda cannot be read"),
        ({"sda": {"ro": ""}, "sdb": {}}, {"wipe": True}, "stopped: it is not known whether /dev/sda"),
    ],
)
def test_only_a_disk_that_is_meant_is_overwritten(tmp_path, disks, settings, outcome):
    for name, traits in disks.items():
        add_disk(tmp_path, name, **traits)
    said = run_script("choose-disk", tmp_path, **settings)
    assert outcome in said
    assert ("stopped" in said) != ("partman-auto/disk" in said)


@pytest.mark.parametrize(("firmware", "method"), [("bios", "biosgrub"), ("efi", "efi")])
def test_the_recipe_suits_the_firmware_and_ends_with_the_open_partition(tmp_path, firmware, method):
    add_disk(tmp_path, "sda")
    (tmp_path / "sys/firmware" / firmware).mkdir(parents=True)
    run_script("choose-disk", tmp_path, partitions=[{"mount": "/"}, {"mount": "swap", "size_gb": 2}])
    first, swap, root, _ = (tmp_path / "tmp/recipe").read_text().split(" .")
    assert f"method{{ {method} }}" in first
    assert swap.startswith(" 2148 2148 2148 linux-swap")
    assert "-1 ext4" in root


def test_a_key_stays_text(tmp_path):
    (tmp_path / "target/etc/sudoers.d").mkdir(parents=True)
    (tmp_path / "target/etc/ssh").mkdir()
    (tmp_path / "target/etc/ssh/ssh_host_ed25519_key.pub").write_text(f"{HOST_KEY} root@box\n")
    key = f"{HOST_KEY} it's $(touch x) \\n"
    run_script("finish", tmp_path, keys=[key])
    assert (tmp_path / "target/home/debian/.ssh/authorized_keys").read_text() == f"{key}\n"
    assert f"host_key: {HOST_KEY}\n" in (tmp_path / "target/etc/issue").read_text()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"partitions": [{"mount": "/var"}]}, "must be /"),
        ({"partitions": [{"mount": "/"}, {"mount": "/var"}]}, "exactly one"),
        ({"timezone": "UTC\nd-i x string y"}, "timezone"),
        ({"preseed": "time/zone=UTC"}, "owner, question, type and value"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(ConfigError, match=cause):
        parse(Installer, settings, "installer")


@pytest.mark.parametrize("answer", ["", "no\n", "y\n"])
def test_a_file_is_overwritten_only_on_yes(tmp_path, answer):
    (tmp_path / "usb.yaml").write_text(f"hostname: box\npublic_keys: {HOST_KEY}\nmirror: http://127.0.0.1:1")
    (tmp_path / "old.img").write_text("precious")
    command = [COMMAND, "usb-installer", "usb.yaml", "old.img"]
    done = subprocess.run(command, input=answer, capture_output=True, text=True, cwd=tmp_path)
    assert "left as it was" in done.stderr
    assert (done.returncode, (tmp_path / "old.img").read_text()) == (1, "precious")


def test_what_is_neither_a_disk_nor_a_file_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for target in tmp_path, tmp_path / "pipe", Path("/dev/rackwright-no-such-stick"):
        with pytest.raises(ConfigError, match="neither a disk nor a file"), medium.opened(target, ask=False):
            pass


@pytest.mark.parametrize(("user", "by_installer"), [("debian", True), ("admin", False)])
def test_a_login_that_the_installer_reserves_is_created_afterwards(user, by_installer):
    target = preseed.Target(hostname="box", user=user, public_keys=[HOST_KEY])
    files = preseed.files(Installer(), target, {})
    assert ("passwd/make-user boolean true" in files["preseed.cfg"]) == by_installer
    assert ("IS_RESERVED=false" in files["finish"]) == by_installer


@pytest.mark.parametrize(
    ("site", "answer"),
    [
        ({"proxy": "http://proxy.test:3128"}, " http://proxy.test:3128"),
        ({"proxy": "http://proxy.test:3128", "no_proxy": "debian.org"}, ""),
        ({"proxy": "http://me:hush@proxy.test:3128"}, ""),
    ],
)
def test_the_installer_gets_the_sites_proxy_unless_that_would_show_a_password(tmp_path, site, answer):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key := tmp_path / "key"], check=True)
    machines = {"box": {"mac": "02:00:00:00:00:01", "address": "192.0.2.20"}}
    network = {"cidr": "192.0.2.0/24", "gateway": "192.0.2.1", "dns_servers": "192.0.2.1"}
    hosts = {name: {"address": f"192.0.2.1{len(name)}", "host_key": HOST_KEY} for name in ("gate", "brain")}
    graph = declare_stack(
        {
            "program": "salt",
            "name": "home",
            "existing_hosts": {"hosts": hosts, "site": site, "ssh": {"private_key": {"file": str(key)}}},
            "bastion": {
                "node": "gate",
                "allow_from": "198.51.100.0/24",
                "netboot": {"network": network, "machines": machines},
            },
            "salt_master": {"node": "brain"},
        }
    )
    assert (
        f"mirror/https/proxy string{answer}\n" in graph["bastion:netboot:machine:box:answers"].inputs["stdin"]
    )
    assert any("could read the password" in each for each in graph.warnings) == ("hush" in site["proxy"])
