"""Runs one playbook for a step, here or through AWX. It imports no Pulumi, so that it starts at once."""
