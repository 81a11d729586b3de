"""Parses settings into frozen models, and reports errors with the path of the setting that is wrong."""

from rackwright.config.errors import ConfigError, Problem, gather_problems, parse, refuse, report
from rackwright.config.model import Model

__all__ = ["ConfigError", "Model", "Problem", "gather_problems", "parse", "refuse", "report"]
