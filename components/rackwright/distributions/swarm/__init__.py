"""The Docker Swarm distribution."""
