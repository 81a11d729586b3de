"""The place of `rackwright.nodes.membership` in release 0.2.0."""

from rackwright.nodes.membership import *
