"""OpenShift and OKD, as a user-provisioned install."""
