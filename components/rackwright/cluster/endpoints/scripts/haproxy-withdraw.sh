#!/bin/bash
# Removes the servers of the group SHARE from HAProxy on each bastion. A bastion that is down is skipped.

drop_share() {
  exec 9>/run/rackwright-haproxy.lock
  flock -w 600 9
  ! rm /etc/rackwright/haproxy.d/*/"10-$1" 2>/dev/null || load_shares
}

for bastion in "${BASTIONS[@]}"; do
  try_on "$bastion" true || { remains "$bastion does not answer, and keeps $SHARE in its HAProxy" && continue; }
  on "$bastion" drop_share "$SHARE"
done
