"""The place of `rackwright.remote.login` in release 0.2.0."""

from rackwright.remote.login import *
