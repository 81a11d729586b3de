"""Boot media for emulated machines: Debian's network installer and a cloud image.

Only the slow scenario tests need them.
"""

from pathlib import Path

from rackwright_lab.build import debian, packaging
from rackwright_lab.build.cache import artifact
from rackwright_lab.build.debian import FILES
from rackwright_lab.process import run

IMAGE = "images/debian-12.qcow2"


@artifact("installer", "fetching Debian's installer", debian.toolbox, FILES / "installer.sh")
def installer(target: Path) -> None:
    debian.inside(debian.toolbox.path, FILES / "installer.sh", debian.SUITE, shared=target)


@artifact(
    "guest-image",
    "building a cloud image",
    debian.host_image,
    packaging.signing_key,
    FILES / "guest-image.sh",
)
def guest_image(target: Path) -> None:
    """Build a qcow2 image of the hosts' system with a kernel and a boot loader. This needs qemu-img."""
    raw, root = target / "disk.raw", target / "root"
    root.mkdir()
    (target / IMAGE).parent.mkdir()
    run(
        *debian.tool("mke2fs"), "-q", "-t", "ext4", "-O", "^64bit", "-d", debian.host_image.path, raw, "1500M"
    )
    run("mount", "--options=loop", raw, root)
    try:
        debian.inside(root, FILES / "guest-image.sh", debian.SUITE, shared=packaging.signing_key.path)
        head = (root / "head").read_bytes()
    finally:
        run("umount", root)
    (target / "head").write_bytes(head)
    run("qemu-img", "convert", "-f", "raw", "-O", "qcow2", target / "head", raw, target / IMAGE)
    raw.unlink()
