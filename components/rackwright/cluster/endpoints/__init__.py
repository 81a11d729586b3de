"""The stable address in front of a control plane."""
