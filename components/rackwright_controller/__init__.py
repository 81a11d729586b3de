"""The controller: the program that decides what happens to a cluster, and carries it out over SSH.

A step runs it with a small JSON request on standard input. It looks at the cluster, turns what it sees into
facts that may be unknown, decides with pure functions, and then acts or refuses. It imports no Pulumi.
"""
