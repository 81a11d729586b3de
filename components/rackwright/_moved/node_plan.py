"""The place of `rackwright.model.node_plan` in release 0.2.0."""

from rackwright.model.node_plan import *
