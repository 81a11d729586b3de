"""The place of `rackwright.clouds.needs` in release 0.2.0."""

from rackwright.clouds.needs import *
