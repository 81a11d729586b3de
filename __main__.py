"""Runs the program that the stack's config names."""

import asyncio
import os
import signal

import pulumi

import rackwright
import stacks

_EXPLAINED = 32
"""The exit code that tells Pulumi that the cause has been shown."""


async def main() -> None:
    try:
        stacks.run()
    except rackwright.ConfigError as error:
        # After an exception, the SDK would still create all that was declared before it.
        pulumi.log.error(str(error))
        os._exit(_EXPLAINED)
    # Unless the event loop turns once, the SDK's final wait grows with the square of the resources.
    await asyncio.sleep(0)


# Pulumi interrupts the program when a step fails. As an exception, that buries the cause in tracebacks.
signal.signal(signal.SIGINT, signal.SIG_DFL)
pulumi.run(main)
