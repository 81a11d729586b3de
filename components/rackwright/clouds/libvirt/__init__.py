"""The Libvirt cloud, which creates virtual machines on the user's own hypervisors."""
