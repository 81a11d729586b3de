"""Zones, and no machine."""

from rackwright.config import parse
from stacks import config, zones

zones.declare({name: parse(zones.Zone, section, name) for name, section in config.read()["dns"].items()})
