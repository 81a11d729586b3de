#!/bin/bash
# What the `probe` function of a distribution's own `probe_scripts` can call. They come after this file.
probe() { :; }

# expiries FILE...: prints when each certificate ends.
expiries() {
  local file
  for file; do
    [[ ! -e $file ]] || echo "expires $(date -d "$(openssl x509 -noout -enddate -in "$file" | cut -d = -f 2)" +%s) $file"
  done
}
