"""Builds the Debian systems that hosts boot, and the toolbox: a copy with the lab's own tools."""

import lzma
import os
import re
import shutil
import tempfile
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rackwright_lab.build.cache import Artifact, artifact
from rackwright_lab.paths import CACHE, PACKAGE
from rackwright_lab.process import run
from rackwright_lab.systems import DEBIAN_12, SYSTEMS, System

SUITE = DEBIAN_12.suite
"""The suite of the toolbox, and of the hosts unless their image names another."""
TESTING = "testing"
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


def _host_image(system: System) -> Artifact:
    name = "host-image" if system == DEBIAN_12 else f"host-image-{system.suite}"
    what = f"building the hosts' image of Debian {system.version}"

    @artifact(name, what, system.suite, HOST_PACKAGES, FILES / "host-image.sh")
    def image(target: Path) -> None:
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            tools = Path(folder)
            _unpack_bootstrap_tools(tools)
            run(
                *("unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"),
                *(tools / "usr/sbin/debootstrap", "--arch=amd64", "--variant=minbase"),
                f"--keyring={tools}/usr/share/keyrings/debian-archive-keyring.gpg",
                *(system.suite, target, _plain_mirror()),
                env={**os.environ, "DEBOOTSTRAP_DIR": f"{tools}/usr/share/debootstrap"},
            )
        inside(target, FILES / "host-image.sh", *HOST_PACKAGES)

    return image


host_images = {system: _host_image(system) for system in SYSTEMS.values()}
host_image = host_images[DEBIAN_12]


def _plain_mirror() -> str:
    """Return the mirror's URL with plain HTTP. With Debian's keys at hand, signatures replace TLS."""
    return MIRROR.replace("https://", "http://")


def _apt_get(root: Path, suite: str, folder: Path, *arguments: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    inside(root, FILES / "download.sh", f"deb {_plain_mirror()} {suite} main", *arguments, shared=folder)


def download(system: System, packages: Sequence[str], folder: Path) -> None:
    """Download packages into `folder`, with all that a host of that system lacks to install them."""
    options = "--yes", "--download-only", "--no-install-recommends"
    _apt_get(host_images[system].path, system.suite, folder, "install", *options, *packages)


@dataclass(frozen=True)
class Unpacked:
    """A package's files, and the version of the program in it."""

    files: Path
    version: str


@contextmanager
def unpacked(suite: str, packages: Sequence[str]) -> Iterator[dict[str, Unpacked]]:
    """Download packages of any suite without what they depend on, and yield them unpacked, by name."""
    from debian import debfile, debian_support

    with tempfile.TemporaryDirectory(dir=CACHE) as temporary:
        folder, found = Path(temporary), {}
        _apt_get(host_image.path, suite, folder, "download", *packages)
        for file in list(folder.glob("*.deb")):
            with debfile.DebFile(file) as archive:
                name, version = (archive.debcontrol()[field] for field in ("Package", "Version"))
                archive.data.tgz().extractall(folder / name, filter="tar")
            upstream = str(debian_support.Version(version).upstream_version)
            found[name] = Unpacked(folder / name, re.split("[+~]", upstream)[0])
        yield found


@artifact("toolbox", "installing the lab's tools", host_image, TOOL_PACKAGES, FILES / "toolbox.sh")
def toolbox(target: Path) -> None:
    run("cp", "--archive", "--reflink=auto", f"{host_image.path}/.", target)
    inside(target, FILES / "toolbox.sh", _plain_mirror(), SUITE, *TOOL_PACKAGES)


ETCD = toolbox.path / "opt/etcd/usr/bin"
"""The folder with the programs of Debian's etcd 3.5."""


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
