"""Installs and uninstalls add-ons with Helm."""
