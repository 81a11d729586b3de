"""Boot media for emulated machines: Debian's network installer and a cloud image.

Only `make scenarios` and `make matrix` need them.
"""

from pathlib import Path

from rackwright_lab.build import debian, packaging
from rackwright_lab.build.cache import Artifact, artifact
from rackwright_lab.build.debian import FILES
from rackwright_lab.process import run
from rackwright_lab.systems import SYSTEMS, System


def image_file(system: System) -> str:
    """Return the path of a system's cloud image, both in its artifact and on the lab's mirrors."""
    return f"images/debian-{system.version}.qcow2"


@artifact("installer", "fetching Debian's installer", debian.toolbox, FILES / "installer.sh")
def installer(target: Path) -> None:
    debian.inside(debian.toolbox.path, FILES / "installer.sh", debian.SUITE, shared=target)


def _guest_image(system: System) -> Artifact:
    tree, script = debian.host_images[system], FILES / "guest-image.sh"
    what = f"building a cloud image of Debian {system.version}"

    @artifact(f"guest-image-{system.suite}", what, tree, packaging.signing_key, script)
    def image(target: Path) -> None:
        raw, root, file = target / "disk.raw", target / "root", target / image_file(system)
        root.mkdir()
        file.parent.mkdir()
        run(*debian.tool("mke2fs"), "-q", "-t", "ext4", "-O", "^64bit", "-d", tree.path, raw, "1500M")
        run("mount", "--options=loop", raw, root)
        try:
            debian.inside(root, script, system.suite, shared=packaging.signing_key.path)
            head = (root / "head").read_bytes()
        finally:
            run("umount", root)
        (target / "head").write_bytes(head)
        run("qemu-img", "convert", "-f", "raw", "-O", "qcow2", target / "head", raw, file)
        raw.unlink()

    return image


guest_images = {system: _guest_image(system) for system in SYSTEMS.values()}
"""Each system as a qcow2 image, with a kernel and a boot loader. Building one needs qemu-img."""
