#!/bin/bash
# Releases a host by running the undo scripts that steps registered with on_release. Installed packages stay.

# release NODE ID IS_FORCED: An undo script that fails is kept for the next attempt. Unless the release is
# forced, that ends it, so that the firewall keeps protecting whatever still runs. If it is forced, it prints
# the path of each script that has failed.
release() {
  local id undo is_clean=true
  [[ -e /etc/rackwright/id ]] || return 0
  id=$(cat /etc/rackwright/id)
  [[ $id == "$2" ]] || return 0
  for undo in /etc/rackwright/release.d/*; do
    [[ -e $undo ]] || continue
    if bash "$undo" >&2; then
      rm -f "$undo"
    else
      $3 || fail "it cannot be given back, since $undo has failed" \
        "Correct what the output below reports, or do that script's work by hand and delete it. To go on regardless, set RACKWRIGHT_FORCE_REMOVE=$1"
      echo "failed: $undo"
      is_clean=false
    fi
  done
  if $is_clean; then
    rm -rf /var/lib/rackwright /etc/rackwright
  else
    # The owner file stays, so that no other stack claims the host as if it were clean.
    rm /etc/rackwright/id
  fi
}
