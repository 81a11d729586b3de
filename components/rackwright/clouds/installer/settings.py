"""The settings of an unattended Debian install: what is installed, and how the disk is partitioned."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, model_validator

from rackwright.config import Model
from rackwright.config.types import Document, Many, Positive, Text, Word, matching
from rackwright.model.node_plan import refuse_repeats

_Mirror = Annotated[
    Text,
    matching(
        r"https?://[\w.-]+(:\d+)?(/[\w.~+-]+)*",
        "Give a Debian mirror's URL, such as https://deb.debian.org/debian",
        lambda text: text.rstrip("/"),
    ),
]
_Mount = Annotated[
    Text,
    matching(r"swap|/|(/[\w+-][\w.+-]*)+", "Give an absolute path, or swap", lambda v: v.rstrip("/") or "/"),
]
_Plain = Annotated[Text, matching(r"\w[\w./@+-]*", "Use letters, digits and _./@+-")]
Disk = Annotated[Text, matching(r"/dev/[\w./:+-]+", "Give a device, such as /dev/sda")]
KernelArgument = Annotated[
    Text, matching(r"\w[\w.,/:=+-]*", "Give one argument in each item, with no quotes")
]


def _preseed_lines(text: str) -> str:
    for line in text.replace("\\\n", " ").splitlines():
        if line.strip() and not line.lstrip().startswith("#") and len(line.split()) < 3:
            raise ValueError("Write each line as owner, question, type and value: d-i time/zone string UTC")
    return text


class Partition(Model):
    """One partition of the install disk."""

    mount: _Mount
    """The mount point as an absolute path, or `swap` for a swap partition."""
    size_gb: Positive | None = None
    """The size in GB. Leave it out of exactly one partition, which takes the rest of the disk."""
    filesystem: Word[Literal["ext4", "xfs", "btrfs"]] = "ext4"
    """The file system to create. It is ignored for swap."""


class Installer(Model):
    """The settings that a network install and a USB install have in common."""

    release: Annotated[Text, matching(r"[a-z]+", "Give a code name, such as trixie", str.lower)] = "trixie"
    """The code name of the Debian release to install."""
    mirror: _Mirror = "https://deb.debian.org/debian"
    """The URL of the Debian mirror that provides the installer and the packages."""
    locale: _Plain = "en_US.UTF-8"
    """The locale of the installed system."""
    keyboard: _Plain = "us"
    """The keyboard layout, as an XKB name such as `us` or `de`."""
    timezone: _Plain = "Etc/UTC"
    """The time zone of the installed system, such as `Europe/Berlin`."""
    packages: Many[_Plain] = ()
    """Debian packages to install in addition to the base system, openssh-server, sudo and python3."""
    disk: Disk | None = None
    """The device to install on, such as `/dev/sda`. The default is the machine's only fixed disk. If it has
    several, the installer stops.
    """
    wipe: bool = False
    """Whether the installer may overwrite a disk that is not blank. If false, it stops at such a disk."""
    partitions: Many[Partition] = (Partition(mount="/"),)
    """The partitions to create, one of which must be `/`. The default is a single `/` on the whole disk. The
    boot partition that BIOS or UEFI needs is added automatically.
    """
    recipe: Document | None = None
    """A complete partman recipe for a GPT disk, to use in place of `partitions`."""
    preseed: Annotated[Document, AfterValidator(_preseed_lines)] = ""
    """Additional preseed lines, such as `d-i time/zone string UTC`. They override Rackwright's answers."""
    kernel_arguments: Many[KernelArgument] = ()
    """Additional kernel arguments for the installer, one in each item, such as `console=ttyS0`."""

    @model_validator(mode="after")
    def _one_layout(self) -> Self:
        if self.recipe is not None and "partitions" in self.model_fields_set:
            raise ValueError("Give partitions or recipe, not both")
        mounts = [partition.mount for partition in self.partitions]
        refuse_repeats(mounts)
        if "/" not in mounts:
            raise ValueError("One of the partitions must be /")
        if sum(partition.size_gb is None for partition in self.partitions) != 1:
            raise ValueError("Leave size_gb out of exactly one partition, which takes the rest of the disk")
        return self

    @property
    def images(self) -> str:
        """The URL of the mirror's directory of installer images for this release."""
        return f"{self.mirror}/dists/{self.release}/main/installer-amd64/current/images"


NETBOOT_FOLDER = "netboot/debian-installer/amd64"
"""The directory that holds `linux` and `initrd.gz`, relative to `Installer.images`."""
