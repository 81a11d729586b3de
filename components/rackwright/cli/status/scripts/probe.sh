#!/bin/bash
# Runs before a distribution's own `probe_scripts`. It defines an empty `probe` function for them to replace,
# and `expiries` for them to call.
probe() { :; }

# expiries FILE...: prints when each certificate expires, in seconds since the epoch. It skips missing files.
expiries() {
  local file
  for file; do
    [[ ! -e $file ]] || echo "expires $(date -d "$(openssl x509 -noout -enddate -in "$file" | cut -d = -f 2)" +%s) $file"
  done
}
