"""Docker Swarm, and what runs on it."""

from rackwright.addons.swarm.workloads import Workloads
from rackwright.distributions.swarm.distribution import Swarm

__all__ = ["Swarm", "Workloads"]
