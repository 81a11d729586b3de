"""A stand-in for OpenShift: its installer and, in `machine`, the programs that its nodes run."""
