"""Settings as frozen models, and errors that say where a setting is wrong."""

from rackwright.config.errors import ConfigError, Problem, parse, refuse
from rackwright.config.model import Model

__all__ = ["ConfigError", "Model", "Problem", "parse", "refuse"]
