"""Runs the program that the stack's config names."""

import stacks

stacks.run()
