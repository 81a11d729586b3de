"""The only ways to run anything on a machine."""

from rackwright.remote.cluster_step import Cleanup, ClusterStep, OnDeleteStep
from rackwright.remote.host import Host
from rackwright.remote.script import Script
from rackwright.remote.step import Step

Farewell = OnDeleteStep
"""The name of `OnDeleteStep` in release 0.2.0."""

__all__ = ["Cleanup", "ClusterStep", "Farewell", "Host", "OnDeleteStep", "Script", "Step"]
