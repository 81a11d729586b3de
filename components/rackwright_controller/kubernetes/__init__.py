"""The controller code that all Kubernetes distributions share."""
