"""Joining and removing the nodes of OpenShift."""
