"""The lab's hosts. Each is a Debian system that runs systemd in namespaces of its own."""
