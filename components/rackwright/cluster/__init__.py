"""Builds a cluster from a cloud and a distribution. Start with `builder`."""
