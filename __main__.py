"""Runs the program that the stack's config names."""

import os
import signal

import pulumi

import rackwright
import stacks

_EXPLAINED = 32
"""Tells Pulumi that the cause has been shown."""

# Pulumi interrupts the program when a step fails. As an exception, that buries the cause in tracebacks.
signal.signal(signal.SIGINT, signal.SIG_DFL)
try:
    stacks.run()
except rackwright.ConfigError as error:
    # After an exception, the SDK would still create all that was declared before it.
    pulumi.log.error(str(error))
    os._exit(_EXPLAINED)
