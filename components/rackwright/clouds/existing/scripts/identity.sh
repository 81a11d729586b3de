#!/bin/bash
# Returns a random id, which identifies one installation of a physical server.
result "$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"
