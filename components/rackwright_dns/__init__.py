"""Talks to DNS services, for `pulumi up` on the operator's machine and for timers on hosts.

Its files are copied to those hosts, so it imports nothing of Pulumi or `rackwright`, and runs on Python 3.9
with the libraries that Debian 12 has.
"""
