"""A stand-in for OpenShift: its installer, and in `machine` what that has the machines run."""
