"""Emulated machines that run Debian 13's own kernel, on the network of the lab's existing hosts."""

import json
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

from rackwright_lab.addresses import METAL, SERVICES
from rackwright_lab.build import boot_media
from rackwright_lab.site import pki
from rackwright_lab.systems import DEBIAN_13
from tests.lab.harness import eventually, new_key, run

IMAGE = boot_media.guest_images[DEBIAN_13]


@dataclass
class Guest:
    address: str
    host_key: str
    login: list[str | Path]

    @property
    def entry(self):
        """For `existing_hosts`."""
        return {"address": self.address, "host_key": self.host_key}

    def run(self, script):
        return run(*self.login, f"root@{self.address}", "bash -es", input=script).strip()


def _write_seed(folder, name, address, key):
    """Writes the disk from which cloud-init learns who the guest is, and returns the guest's host key."""
    private = new_key(folder / "host_key")
    host_key = private.with_suffix(".pub").read_text().strip()
    user_data = {
        "disable_root": False,
        "ssh_authorized_keys": [key.with_suffix(".pub").read_text().strip()],
        "ssh_keys": {"ed25519_private": private.read_text(), "ed25519_public": host_key},
        "ca_certs": {"trusted": [pki.PUBLIC.certificate.read_text()]},
    }
    link = {
        "addresses": [f"{address}/24"],
        "gateway4": str(METAL.ip),
        "nameservers": {"addresses": [SERVICES]},
    }
    (seed := folder / "seed").mkdir()
    (seed / "user-data").write_text("#cloud-config\n" + yaml.safe_dump(user_data))
    (seed / "meta-data").write_text(yaml.safe_dump({"instance-id": name, "local-hostname": name}))
    (seed / "network-config").write_text(yaml.safe_dump({"version": 2, "ethernets": {"eth0": link}}))
    run("xorriso", "-as", "mkisofs", "-volid", "cidata", "-rock", "-o", "seed.iso", seed, cwd=folder)
    return host_key


@contextmanager
def booted(folder, name, number, key):
    """Starts a guest with that last number in its address, and yields it without waiting for its boot."""
    address, tap = str(METAL.network[number]), f"guest{number}"
    host_key = _write_seed(folder, name, address, key)
    (folder / "known_hosts").write_text(f"{address} {host_key}\n")
    base = IMAGE.path / boot_media.image_file(DEBIAN_13)
    run("qemu-img", "create", "-f", "qcow2", "-F", "qcow2", "-b", base, "disk", "10G", cwd=folder)
    (route,) = json.loads(run("ip", "-json", "route", "get", address))
    run("ip", "tuntap", "add", tap, "mode", "tap")
    run("ip", "link", "set", tap, "master", route["dev"], "up")
    command = [
        *("qemu-system-x86_64", "-m", "2048", "-cpu", "max", "-display", "none", "-serial", "file:console"),
        *("-drive", "file=disk,if=virtio,cache=unsafe", "-drive", "file=seed.iso,if=virtio,format=raw"),
        *("-nic", f"tap,ifname={tap},script=no,downscript=no,model=virtio,mac=52:54:00:00:00:{number:x}"),
    ]
    login = ["ssh", "-F", "none", "-i", key, "-oBatchMode=yes", f"-oUserKnownHostsFile={folder}/known_hosts"]
    with subprocess.Popen(command, cwd=folder) as machine:
        try:
            yield Guest(address, host_key, login)
        finally:
            machine.kill()
            run("ip", "link", "delete", tap)


def await_boot(guest):
    eventually(lambda: guest.run("cat /run/cloud-init/result.json"), 900)
