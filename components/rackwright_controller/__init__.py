"""The controller: the program that decides what happens to a cluster, and carries it out over SSH.

A step, which is a Pulumi resource that runs a command, starts it with a small JSON request on standard input.
The controller observes the cluster, turns what it sees into facts that may be unknown, decides with pure
functions, and then acts or refuses. It does not import Pulumi.
"""
