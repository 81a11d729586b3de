#!/bin/bash
# Returns an id for one installation of a server.
result "$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"
