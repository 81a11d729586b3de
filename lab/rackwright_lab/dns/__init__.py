"""The lab's name server, and stand-ins for the DNS services that feed it."""
