"""Hosts: a Debian system under systemd, in namespaces of its own."""
