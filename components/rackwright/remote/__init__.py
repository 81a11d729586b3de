"""The only ways to run anything on a machine."""

from rackwright.remote.cluster_step import Cleanup, ClusterStep, Farewell
from rackwright.remote.host import Host
from rackwright.remote.script import Script
from rackwright.remote.step import Step

__all__ = ["Cleanup", "ClusterStep", "Farewell", "Host", "Script", "Step"]
