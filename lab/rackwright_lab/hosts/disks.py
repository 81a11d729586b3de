"""A host's root disk, its /dev, and the volumes that are attached to it."""

import json
import os
import stat
from collections.abc import Mapping
from pathlib import Path

from rackwright_lab.build.debian import tool
from rackwright_lab.paths import VOLUMES
from rackwright_lab.process import run

ROOT_DEVICE = "/dev/vda"
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty")


class Disks:
    """The mounted root disk and /dev of one host. `volumes` maps device paths to volume ids.

    Every loop device here frees itself when the lab ends, however that happens.
    """

    def __init__(self, folder: Path, size_gb: int, volumes: dict[str, str]) -> None:
        self.root = folder / "disk"
        self.dev = folder / "dev"
        self._attached: dict[str, tuple[int, Path]] = {}

        image = VOLUMES / volumes[ROOT_DEVICE] if ROOT_DEVICE in volumes else folder / "disk.img"
        if not image.exists():
            image.touch()
            os.truncate(image, size_gb * 2**30)
        run(*tool("mke2fs"), "-q", "-t", "ext4", "-O", "^has_journal", "-E", "lazy_itable_init=1", image)
        self.root.mkdir()
        run("mount", "--options=loop,nobarrier,noinit_itable", image, self.root)

        self.dev.mkdir()
        run("mount", "--types=tmpfs", "--options=mode=755", "dev", self.dev)
        for name in "pts", "shm", "disk/by-id", "net":
            (self.dev / name).mkdir(parents=True)
        run("cp", "--archive", *(f"/dev/{name}" for name in _DEVICES), self.dev)
        os.mknod(self.dev / "net/tun", stat.S_IFCHR | 0o600, os.makedev(10, 200))
        (self.dev / "ptmx").symlink_to("pts/ptmx")
        (self.dev / "kmsg").symlink_to("null")
        (self.dev / "console").touch()
        for device, volume_id in volumes.items():
            if device != ROOT_DEVICE:
                self.attach(volume_id, device)

    def add_config_drive(self, metadata: Mapping[str, str]) -> None:
        """Give the host a config drive with that metadata. It is a folder in the place of the device."""
        folder = self.dev / "disk/by-label/config-2/openstack/latest"
        folder.mkdir(parents=True)
        (folder / "meta_data.json").write_text(json.dumps(metadata))

    def _link(self, volume_id: str) -> Path:
        return self.dev / f"disk/by-id/virtio-{volume_id[:20]}"

    def attach(self, volume_id: str, device: str) -> None:
        """Make a volume appear in the host as a block device, with a link in /dev/disk/by-id."""
        loop = run("losetup", "--find", "--show", VOLUMES / volume_id).strip()
        handle = os.open(loop, os.O_RDONLY)
        run("losetup", "--detach", loop)  # takes effect when `handle` is closed
        node = self.dev / Path(device).name
        os.mknod(node, stat.S_IFBLK | 0o600, os.fstat(handle).st_rdev)
        self._link(volume_id).symlink_to(f"../../{node.name}")
        self._attached[volume_id] = handle, node

    def detach(self, volume_id: str) -> None:
        handle, node = self._attached.pop(volume_id)
        self._link(volume_id).unlink()
        node.unlink()
        os.close(handle)

    def release(self) -> None:
        """Detach all volumes, and unmount the root disk and /dev."""
        for volume_id in list(self._attached):
            self.detach(volume_id)
        run("umount", "--lazy", self.dev, self.root)
