"""Virtual machines on hypervisors that the user has."""
