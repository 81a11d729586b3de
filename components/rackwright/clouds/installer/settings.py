"""What is installed, and how the disk is divided."""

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
    mount: _Mount
    size_gb: Positive | None = None
    """None takes the rest of the disk."""
    filesystem: Word[Literal["ext4", "xfs", "btrfs"]] = "ext4"


class Installer(Model):
    release: Annotated[Text, matching(r"[a-z]+", "Give a code name, such as trixie", str.lower)] = "trixie"
    """Of Debian."""
    mirror: _Mirror = "https://deb.debian.org/debian"
    """Of Debian."""
    locale: _Plain = "en_US.UTF-8"
    keyboard: _Plain = "us"
    timezone: _Plain = "Etc/UTC"
    packages: Many[_Plain] = ()
    """More to install."""
    disk: Disk | None = None
    """By default the only fixed disk."""
    wipe: bool = False
    """Whether a disk that is not blank may be overwritten."""
    partitions: Many[Partition] = (Partition(mount="/"),)
    """The partition that the firmware needs is added."""
    recipe: Document | None = None
    """A whole partman recipe, in place of `partitions`."""
    preseed: Annotated[Document, AfterValidator(_preseed_lines)] = ""
    """Further lines, which overrule ours."""
    kernel_arguments: Many[KernelArgument] = ()
    """For the installer."""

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
        return f"{self.mirror}/dists/{self.release}/main/installer-amd64/current/images"


NETBOOT_FOLDER = "netboot/debian-installer/amd64"
"""Where `linux` and `initrd.gz` are, below `Installer.images`."""
