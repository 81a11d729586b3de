"""Containers and compose stacks on a Docker Swarm cluster."""
