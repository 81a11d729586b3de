"""Unattended Debian installs, from the network or from a USB stick."""
