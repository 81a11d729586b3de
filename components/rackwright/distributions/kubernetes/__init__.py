"""What the distributions of Kubernetes share."""
