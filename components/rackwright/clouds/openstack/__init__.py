"""Machines, networks and firewalls on OpenStack."""
