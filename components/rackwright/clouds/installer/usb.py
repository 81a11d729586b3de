"""Builds a USB image that boots the Debian installer under BIOS or UEFI, with all its answers included."""

import gzip
import hashlib
import shutil
import subprocess
from pathlib import Path
from typing import Annotated, Self

import requests
from pydantic import Field, model_validator

from rackwright.clouds.installer import preseed
from rackwright.clouds.installer.settings import NETBOOT_FOLDER, Installer
from rackwright.config import parse, refuse
from rackwright.config.documents import load_yaml
from rackwright.config.keys import SPLIT_KEY_FILES, AuthorizedKey
from rackwright.config.types import Address, Many, Name, User, read_file
from rackwright.model.subnet import Subnet

_PROGRAMS = {"cpio": "cpio", "grub-mkrescue": "grub-common", "xorriso": "xorriso", "mformat": "mtools"}
"""The programs that build the image, with the Debian package of each."""
# GRUB's platforms, with their packages. If one is missing, grub-mkrescue silently leaves that firmware out.
_PLATFORMS = {"i386-pc": "grub-pc-bin", "x86_64-efi": "grub-efi-amd64-bin"}


class UsbSettings(Installer):
    """The contents of the YAML file that `rackwright usb-installer` reads."""

    hostname: Name
    """The host name of the installed machine."""
    user: User = "debian"
    """The login user to create. It can use sudo without a password."""
    public_keys: Annotated[Many[AuthorizedKey], Field(min_length=1), SPLIT_KEY_FILES]
    """The SSH public keys that may log in as `user`. At least one is required."""
    address: Address | None = None
    """The machine's static IPv4 address, which requires `network`. By default the machine uses DHCP."""
    network: Subnet | None = None
    """The CIDR, gateway and DNS servers that go with a static `address`."""

    @model_validator(mode="after")
    def _whole_address(self) -> Self:
        if (self.address is None) != (self.network is None):
            raise ValueError("Give both address and network, or neither for DHCP")
        if self.address and self.network:
            self.network.check(self.hostname, self.address)
        return self


def load(path: Path) -> UsbSettings:
    """Read and validate the settings in a YAML file."""
    try:
        documents = load_yaml(read_file(path), as_text=True)
    except ValueError as error:
        refuse(str(path), str(error))
    if len(documents) != 1:
        refuse(str(path), "give one YAML document, with hostname and public_keys in it")
    return parse(UsbSettings, documents[0], f"{path}:")


def check_tools() -> None:
    """Refuse to go on if a tool that builds the image is missing, and name the packages to install."""
    missing = [package for program, package in _PROGRAMS.items() if not shutil.which(program)]
    missing += [package for name, package in _PLATFORMS.items() if not Path("/usr/lib/grub", name).is_dir()]
    if missing:
        refuse("usb-installer", f"install these Debian packages first: {' '.join(missing)}")


def _get(url: str) -> bytes:
    try:
        reply = requests.get(url, timeout=60)
        reply.raise_for_status()
    except requests.RequestException as error:
        refuse("mirror", f"cannot fetch {url}: {error}")
    return reply.content


def _run(*command: str | Path, folder: Path, given: bytes = b"") -> bytes:
    """Run a command in `folder` with `given` on its stdin, and return its stdout."""
    done = subprocess.run(command, cwd=folder, input=given, capture_output=True)
    if done.returncode:
        refuse("usb-installer", f"{command[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def _menu(settings: UsbSettings) -> str:
    """Return the grub.cfg that starts the installer."""
    arguments = " ".join([*preseed.UNATTENDED, "---", *settings.kernel_arguments])
    entry = f"linux /linux {arguments}\n  initrd /initrd.gz"
    return f'insmod all_video\nset timeout=10\nmenuentry "Install {settings.hostname}" {{\n  {entry}\n}}\n'


def build(settings: UsbSettings, folder: Path) -> Path:
    """Download and verify the installer, build the image in `folder`, and return the image's path."""
    tree, image = folder / "tree", folder / "installer.img"
    (tree / "boot/grub").mkdir(parents=True)
    sums = _get(f"{settings.images}/SHA256SUMS").splitlines()
    for name in "linux", "initrd.gz":
        content = _get(f"{settings.images}/{NETBOOT_FOLDER}/{name}")
        if f"{hashlib.sha256(content).hexdigest()}  ./{NETBOOT_FOLDER}/{name}".encode() not in sums:
            refuse("mirror", f"its {name} does not match its SHA256SUMS. Try again later, or use another")
        (tree / name).write_bytes(content)
    target = preseed.Target(
        hostname=settings.hostname,
        user=settings.user,
        public_keys=settings.public_keys,
        address=settings.address,
        subnet=settings.network,
    )
    # Power off at the end, because a machine that restarted would boot from the stick again.
    files = preseed.files(settings, target, {"debian-installer/exit/poweroff": True})
    for name, text in {**files, "boot/grub/grub.cfg": _menu(settings)}.items():
        (tree / name).write_text(text, encoding="utf-8")
    # Add the files to the initrd with cpio, because current kernels reject the archives of GRUB's "newc:".
    archive = _run("cpio", "--create", "--format=newc", folder=tree, given="\n".join(files).encode())
    with (tree / "initrd.gz").open("ab") as initrd:
        initrd.write(gzip.compress(archive))
    _run("grub-mkrescue", "--output", image.name, tree.name, folder=folder)
    return image
