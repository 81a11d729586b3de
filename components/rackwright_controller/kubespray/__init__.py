"""Deciding which of Kubespray's playbooks run on which nodes."""
