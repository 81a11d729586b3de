"""Docker Swarm, and what runs on it."""

from rackwright.swarm.distribution import Swarm
from rackwright.swarm.workloads import Workloads

__all__ = ["Swarm", "Workloads"]
