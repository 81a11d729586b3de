"""A small offline site on one Linux machine, in which a stack can be rehearsed."""
