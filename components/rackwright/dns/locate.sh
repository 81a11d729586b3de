#!/bin/sh
# locate.sh ACTION: runs rackwright_dns with the project's Python. The state must hold no path of one
# machine, and `pulumi destroy` does not run the program. Asking Pulumi comes last, since it takes seconds.
for python in .venv/bin/python venv/bin/python python3; do
  "$python" -c 'import rackwright_dns' 2>/dev/null && exec "$python" -m rackwright_dns "$1"
done
exec "$(pulumi about --json </dev/null 2>/dev/null | sed -n 's/^ *"executable": "\(.*\)".*/\1/p')" -m rackwright_dns "$1"
