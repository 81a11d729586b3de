"""The `Swarm` distribution, and the `Workloads` component for the containers and stacks that run on it."""

from rackwright.addons.swarm.workloads import Workloads
from rackwright.distributions.swarm.distribution import Swarm

__all__ = ["Swarm", "Workloads"]
