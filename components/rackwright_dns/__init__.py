"""Clients for DNS services, used by `pulumi up` on the operator's machine and by timers on hosts.

The package's files are copied to those hosts. It therefore imports neither Pulumi nor `rackwright`, and runs
on Python 3.9 with the libraries that Debian 12 has.
"""
