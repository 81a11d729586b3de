"""Runs the program that the stack's config names."""

import signal

import stacks

# Pulumi interrupts the program when a step fails. As an exception, that buries the cause under tracebacks.
signal.signal(signal.SIGINT, signal.SIG_DFL)
stacks.run()
