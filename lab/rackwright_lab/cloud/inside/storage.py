"""The lab's volume driver for Cinder."""

import os
from typing import Any

from cinder.volume import driver

from rackwright_lab.paths import VOLUMES


class Driver(driver.VolumeDriver):
    """Stores each volume as a sparse file."""

    def check_for_setup_error(self) -> None:
        VOLUMES.mkdir(exist_ok=True)

    def create_volume(self, volume: Any) -> None:
        (VOLUMES / volume.id).touch()
        self.extend_volume(volume, volume.size)

    def extend_volume(self, volume: Any, new_size: int) -> None:
        os.truncate(VOLUMES / volume.id, new_size * 2**30)

    def clone_image(self, context: Any, volume: Any, *others: Any) -> tuple[None, bool]:
        """Create a root volume empty, since a host's disk holds only what differs from the image."""
        self.create_volume(volume)
        return None, True

    def delete_volume(self, volume: Any) -> None:
        (VOLUMES / volume.id).unlink(missing_ok=True)

    def initialize_connection(self, volume: Any, connector: Any, **named: Any) -> dict[str, Any]:
        return {"driver_volume_type": "fake", "data": {}}

    def _needs_no_work(self, *others: Any, **named: Any) -> None:
        pass

    create_export = ensure_export = remove_export = terminate_connection = _needs_no_work

    def get_volume_stats(self, refresh: bool = False) -> dict[str, Any]:
        return {
            "volume_backend_name": "lab",
            "vendor_name": "Rackwright",
            "driver_version": "1",
            "storage_protocol": "iSCSI",
            "total_capacity_gb": "infinite",
            "free_capacity_gb": "infinite",
            "reserved_percentage": 0,
        }
