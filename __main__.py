"""Runs the program that the stack's config names."""

import rackwright
import stacks

rackwright.tune_runtime()
stacks.run()
