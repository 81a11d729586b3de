"""The controller code for Docker Swarm."""
