"""The place of `rackwright.remote.site` in release 0.2.0."""

from rackwright.remote.site import *
