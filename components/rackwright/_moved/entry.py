"""The place of `rackwright.nodes.ssh_route` in release 0.2.0."""

from rackwright.nodes.ssh_route import *
