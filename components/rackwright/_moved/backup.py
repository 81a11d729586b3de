"""The place of `rackwright.services.backup` in release 0.2.0."""

from rackwright.services.backup import *
