#!/bin/bash
# Undoes what steps did to a host, as each noted with on_release. Installed packages stay.

# release ID IS_FORCED: on the host. Prints each undo script that fails, and keeps it for the next attempt.
# Unless it is forced, it stops at the first, so that the firewall stays up around what still runs.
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
    # Its owner stays, so that no other stack takes it as clean.
    rm /etc/rackwright/id
  fi
}

forced=false
! is_forced "$NODE" || forced=true
attempt() { try_on "$NODE" release "$ID" $forced >answer; }

if ! attempt && ! within 5 attempt; then
  remains "$NODE does not let us in, so it is left as it is. To clean it, run the scripts in its /etc/rackwright/release.d"
  exit 0
fi
failed=$(sed -n 's/^failed: //p' answer | paste -sd ' ' -)
[[ $failed ]] || exit 0
$forced || fail "it cannot be given back, since $failed has failed" \
  "Correct what the output below reports, or do that script's work by hand and delete it. To go on regardless, set RACKWRIGHT_FORCE_REMOVE=$NODE"
remains "$NODE is not clean. Run these there with bash, and then delete /etc/rackwright: $failed"
