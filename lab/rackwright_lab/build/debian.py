"""Builds the Debian system that every host boots, and the toolbox: a copy with the lab's own tools."""

import lzma
import os
import shutil
import tempfile
import urllib.request
from pathlib import Path

from rackwright_lab.build.cache import artifact
from rackwright_lab.paths import PACKAGE
from rackwright_lab.process import run

SUITE = "bookworm"
MIRROR = os.environ.get("RACKWRIGHT_LAB_DEBIAN_MIRROR", "https://deb.debian.org/debian").rstrip("/")
FILES = PACKAGE / "build/files"

# What a Debian cloud image has, and no more: a stack has to install the rest itself.
HOST_PACKAGES = [
    "ca-certificates",
    "cloud-init",
    "curl",
    "dbus",
    "e2fsprogs",
    "iproute2",
    "iputils-ping",
    "netbase",
    "openssh-server",
    "procps",
    "python3",
    "sudo",
    "systemd",
    "systemd-sysv",
]
TOOL_PACKAGES = [
    "apt-utils",
    "bind9",
    "busybox-static",
    "gpg",
    "gpg-agent",
    "haproxy",
    "iptables",
    "mariadb-server-core",
    "nftables",
    "pebble",
    "tinyproxy-bin",
]


def inside(root: Path, script: Path, *arguments: str, shared: Path | None = None) -> str:
    """Run a script chrooted in a Debian tree, with `shared` at /mnt, and return its output.

    The script's mounts and processes end with it.
    """
    unshare = "unshare", "--mount", "--pid", "--fork", "--kill-child"
    return run(
        *unshare,
        "bash",
        FILES / "chroot.sh",
        root,
        shared or root / "mnt",
        *arguments,
        stdin=script.read_text(),
    )


def _unpack_bootstrap_tools(target: Path) -> None:
    """Download and unpack debootstrap and Debian's keyring, so that this machine needs neither."""
    from debian import deb822, debfile

    with urllib.request.urlopen(f"{MIRROR}/dists/{SUITE}/main/binary-all/Packages.xz") as reply:
        index = lzma.decompress(reply.read()).decode()
    for name in "debootstrap", "debian-archive-keyring":
        entry = deb822.Packages(index[index.index(f"\nPackage: {name}\n") + 1 :].partition("\n\n")[0])
        file, _ = urllib.request.urlretrieve(f"{MIRROR}/{entry['Filename']}", target / f"{name}.deb")
        debfile.DebFile(file).data.tgz().extractall(target, filter="tar")


@artifact("host-image", "building the hosts' Debian image", SUITE, HOST_PACKAGES, FILES / "host-image.sh")
def host_image(target: Path) -> None:
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        tools = Path(folder)
        _unpack_bootstrap_tools(tools)
        run(
            *("unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"),
            *(tools / "usr/sbin/debootstrap", "--arch=amd64", "--variant=minbase"),
            f"--keyring={tools}/usr/share/keyrings/debian-archive-keyring.gpg",
            *(SUITE, target, _plain_mirror()),
            env={**os.environ, "DEBOOTSTRAP_DIR": f"{tools}/usr/share/debootstrap"},
        )
    inside(target, FILES / "host-image.sh", *HOST_PACKAGES)


def _plain_mirror() -> str:
    """Return the mirror's URL with plain HTTP. With Debian's keys at hand, signatures replace TLS."""
    return MIRROR.replace("https://", "http://")


@artifact("toolbox", "installing the lab's tools", host_image, TOOL_PACKAGES, FILES / "toolbox.sh")
def toolbox(target: Path) -> None:
    run("cp", "--archive", "--reflink=auto", f"{host_image.path}/.", target)
    inside(target, FILES / "toolbox.sh", _plain_mirror(), SUITE, *TOOL_PACKAGES)


def tool(name: str) -> list[str | Path]:
    """Return the command that runs a toolbox program on this machine, with the toolbox's libraries."""
    root = toolbox.path
    libraries = root / "usr/lib/x86_64-linux-gnu"
    program = shutil.which(name, path=f"{root}/usr/sbin:{root}/usr/bin")
    assert program, f"{name} is not in the toolbox"
    return [libraries / "ld-linux-x86-64.so.2", "--library-path", libraries, program]


@artifact("ignition", "fetching Ignition", toolbox, FILES / "ignition.sh")
def ignition(target: Path) -> None:
    inside(toolbox.path, FILES / "ignition.sh", shared=target)
