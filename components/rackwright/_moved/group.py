"""The place of `rackwright.nodes.group` in release 0.2.0."""

from rackwright.nodes.group import *
