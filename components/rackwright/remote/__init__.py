"""The steps through which everything runs on machines, for Rackwright's own components and for yours.

A step is a Pulumi resource that runs a bash `Script` on, or against, a `Host`:

- `Step` runs scripts on one host.
- `ClusterStep` runs a script locally that can call functions on several hosts.
- `OnDeleteStep` does the same when the resource is deleted.
- `Cleanup` is an `OnDeleteStep` that undoes other steps' work on one host.

A step's `Meaning` is what `rackwright review` says about it.
"""

from rackwright.remote.cluster_step import Cleanup, ClusterStep, OnDeleteStep
from rackwright.remote.host import Host
from rackwright.remote.meaning import Meaning
from rackwright.remote.script import Script
from rackwright.remote.step import Step

Farewell = OnDeleteStep
"""The name of `OnDeleteStep` in release 0.2.0."""

__all__ = ["Cleanup", "ClusterStep", "Farewell", "Host", "Meaning", "OnDeleteStep", "Script", "Step"]
