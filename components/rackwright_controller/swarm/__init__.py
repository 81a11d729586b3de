"""What the controller does to a Docker swarm."""
