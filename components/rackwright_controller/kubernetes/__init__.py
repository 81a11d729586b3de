"""What all distributions of Kubernetes share."""
