"""The OpenStack control plane."""
