"""Pulumi components for clusters on OpenStack and bare machines."""

from rackwright.bastion import Bastion
from rackwright.cert_bot import CertBot
from rackwright.config import ConfigError
from rackwright.control_plane import ControlPlane
from rackwright.dns_zone import DnsZone
from rackwright.entry import JumpHost
from rackwright.login import Ssh
from rackwright.membership import CustomStep
from rackwright.minion_pool import MinionPool
from rackwright.nfs_storage import NfsStorage
from rackwright.remote import Host
from rackwright.salt_master import SaltMaster
from rackwright.site import Site
from rackwright.tuning import tune_runtime
from rackwright.worker_pool import WorkerPool

__all__ = [
    "Bastion",
    "CertBot",
    "ConfigError",
    "ControlPlane",
    "CustomStep",
    "DnsZone",
    "Host",
    "JumpHost",
    "MinionPool",
    "NfsStorage",
    "SaltMaster",
    "Site",
    "Ssh",
    "WorkerPool",
    "tune_runtime",
]
