"""The operations on the firewalls of hosts that have no security groups."""
