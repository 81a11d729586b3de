"""The clouds that provide machines. A cloud's SDK is imported only when that cloud is used."""

import importlib
from typing import TYPE_CHECKING, Any

from rackwright.config import extras

if TYPE_CHECKING:
    from rackwright.clouds.equinix.cloud import EquinixMetal
    from rackwright.clouds.existing.cloud import ExistingHosts
    from rackwright.clouds.libvirt.cloud import Libvirt
    from rackwright.clouds.openstack.cloud import OpenStack

__all__ = ["EquinixMetal", "ExistingHosts", "Libvirt", "OpenStack"]

_FOLDERS = {
    "EquinixMetal": "equinix",
    "ExistingHosts": "existing",
    "Libvirt": "libvirt",
    "OpenStack": "openstack",
}


def __getattr__(name: str) -> Any:
    if name not in _FOLDERS:
        raise AttributeError(name)
    extras.require(_FOLDERS[name], name)
    return getattr(importlib.import_module(f"{__name__}.{_FOLDERS[name]}.cloud"), name)
