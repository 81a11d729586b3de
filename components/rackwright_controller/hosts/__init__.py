"""The operations on existing hosts, whatever runs on them."""
