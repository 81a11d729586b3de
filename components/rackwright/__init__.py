"""Pulumi components for clusters on OpenStack and bare machines."""

from pathlib import Path

from rackwright.bastion import Bastion
from rackwright.cert_bot import CertBot
from rackwright.config import ConfigError, gather_problems
from rackwright.control_plane import ControlPlane
from rackwright.dns_zone import DnsZone
from rackwright.minion_pool import MinionPool
from rackwright.nfs_storage import NfsStorage
from rackwright.nodes.membership import CustomStep
from rackwright.nodes.ssh_route import JumpHost
from rackwright.remote import Host
from rackwright.remote.login import Ssh
from rackwright.remote.site import Site
from rackwright.salt_master import SaltMaster
from rackwright.tuning import tune_runtime
from rackwright.worker_pool import WorkerPool

# The modules in _moved keep the imports of release 0.2.0, such as `rackwright.needs`, working.
__path__.append(str(Path(__file__).with_name("_moved")))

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
    "gather_problems",
    "tune_runtime",
]
