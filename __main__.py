"""Runs the program that the stack's config names."""

import os

import pulumi

import rackwright
import stacks

_EXPLAINED = 32
"""Tells Pulumi that the cause has been shown."""

rackwright.tune_runtime()
try:
    stacks.run()
except rackwright.ConfigError as error:
    # After an exception, the SDK would still create all that was declared before it.
    pulumi.log.error(str(error))
    os._exit(_EXPLAINED)
