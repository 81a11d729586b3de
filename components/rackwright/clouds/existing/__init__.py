"""The ExistingHosts cloud, for machines that the user already has."""
