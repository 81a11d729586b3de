"""A program that runs one Ansible playbook for a Kubespray step, on this machine or through AWX.

It does not import Pulumi, so that it starts quickly.
"""
