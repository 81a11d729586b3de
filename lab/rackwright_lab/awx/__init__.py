"""A stand-in for AWX 24.6, written from its API's source. Its jobs run real Ansible."""
