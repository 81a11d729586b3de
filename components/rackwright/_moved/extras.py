"""The place of `rackwright.config.extras` in release 0.2.0."""

from rackwright.config.extras import *
