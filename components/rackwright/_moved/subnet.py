"""The place of `rackwright.model.subnet` in release 0.2.0."""

from rackwright.model.subnet import *
