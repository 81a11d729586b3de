"""Compares what a stack declares with what is live."""
