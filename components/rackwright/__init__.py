"""Pulumi components for clusters on OpenStack and bare machines."""

from rackwright.bastion import Bastion
from rackwright.config import ConfigError
from rackwright.control_plane import ControlPlane
from rackwright.dns_zone import DnsZone
from rackwright.entry import JumpHost
from rackwright.login import Ssh
from rackwright.membership import CustomStep
from rackwright.site import Site
from rackwright.worker_pool import WorkerPool

__all__ = [
    "Bastion",
    "ConfigError",
    "ControlPlane",
    "CustomStep",
    "DnsZone",
    "JumpHost",
    "Site",
    "Ssh",
    "WorkerPool",
]
