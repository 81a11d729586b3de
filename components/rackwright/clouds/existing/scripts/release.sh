#!/bin/bash
# Releases a host by running the undo scripts that steps registered with on_release. Installed packages stay.

# release ID IS_FORCED: runs on the host. It prints the path of each undo script that fails, and keeps that
# script for the next attempt. Unless it is forced, it stops at the first failure, so that the firewall keeps
# protecting whatever still runs.
release() {
  local id undo is_clean=true
  [[ -e /etc/rackwright/id ]] || return 0
  id=$(cat /etc/rackwright/id)
  [[ $id == "$1" ]] || return 0
  for undo in /etc/rackwright/release.d/*; do
    [[ -e $undo ]] || continue
    if bash "$undo" >&2; then
      rm -f "$undo"
    else
      echo "failed: $undo"
      is_clean=false
      $2 || return 0
    fi
  done
  if $is_clean; then
    rm -rf /var/lib/rackwright /etc/rackwright
  else
    # The owner file stays, so that no other stack claims the host as if it were clean.
    rm /etc/rackwright/id
  fi
}

forced=false
! is_forced "$NODE" || forced=true
attempt() { try_on "$NODE" release "$ID" $forced >answer; }

if ! attempt && ! within 5 attempt; then
  remains "$NODE accepts no login, so it is left as it is. To clean it, run the scripts in its /etc/rackwright/release.d"
  exit 0
fi
failed=$(sed -n 's/^failed: //p' answer | paste -sd ' ' -)
[[ $failed ]] || exit 0
$forced || fail "it cannot be given back, since $failed has failed" \
  "Correct what the output below reports, or do that script's work by hand and delete it. To go on regardless, set RACKWRIGHT_FORCE_REMOVE=$NODE"
remains "$NODE is not clean. Run these there with bash, and then delete /etc/rackwright: $failed"
