#!/bin/sh
# Runs one of Rackwright's Python modules with the project's interpreter: sh -c THIS MODULE ARGUMENT...
# The interpreter is looked up each time, because the state must not hold a path of one machine, and
# `pulumi destroy` does not run the program. Asking Pulumi comes last, since it takes seconds.
for python in .venv/bin/python venv/bin/python python3; do
  "$python" -c "import $0" 2>/dev/null && exec "$python" -m "$0" "$@"
done
exec "$(pulumi about --json </dev/null 2>/dev/null | sed -n 's/^ *"executable": "\(.*\)".*/\1/p')" -m "$0" "$@"
