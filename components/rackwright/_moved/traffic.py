"""The place of `rackwright.model.traffic` in release 0.2.0."""

from rackwright.model.traffic import *
