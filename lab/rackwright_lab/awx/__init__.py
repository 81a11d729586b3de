"""A stand-in for AWX 24.6, modelled on the source code of its API. Its jobs run real Ansible."""
