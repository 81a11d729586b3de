#!/bin/bash
# Removes the servers of the group SHARE from HAProxy on each bastion. A bastion that is down is skipped.

drop_share() {
  exec 9>/run/rackwright-haproxy.lock
  flock -w 600 9
  rm /etc/rackwright/haproxy.d/*/"10-$1" 2>/dev/null || return 0
  # An ingress names both its ports and its servers, so its ports go too.
  rm -f /etc/rackwright/haproxy.d/*/"00-$1"
  # The step that has written them may stay in the stack, and they must not count as drift.
  rm -f /var/lib/rackwright/written/etc/rackwright/haproxy.d/*/{00,10}"-$1"
  if compgen -G '/etc/rackwright/haproxy.d/*/*' >/dev/null; then load_shares; else systemctl disable --now haproxy; fi
}

for bastion in "${BASTIONS[@]}"; do
  try_on "$bastion" true || { remains "$bastion does not answer, and keeps $SHARE in its HAProxy" && continue; }
  on "$bastion" drop_share "$SHARE"
done
