#!/bin/bash
# Deletes a minion's key from the master, and stops the minion. The minion does not have to be reachable.

# forget MINION MACHINE: runs on the master. Deletes the minion's key and roles, unless a replacement machine
# has been enrolled under the same name.
forget() {
  local record=/var/lib/rackwright/salt/minions/$1
  [[ -e $record && $(head -n 1 "$record") == "$2" ]] || return 0
  [[ ! -e /etc/salt/pki/master/minions/$1 ]] || salt-key --yes --delete "$1"
  rm "$record"
  (flock 8 && write_nodegroups) 8>/run/rackwright-salt-roles.lock
}

# stop ENROLMENT: runs on the minion. Stops it, unless it has been enrolled again since.
stop() { ! grep -qsxF "$1" /var/lib/rackwright/salt-minion || bash /etc/rackwright/release.d/29-salt-minion; }

within 10 try_on "$MASTER" forget "$MINION" "$MACHINE" || [[ $MASTER == "$MINION" ]] || is_forced "$MASTER" || is_forced "$MINION" || is_destroy ||
  fail "the master $MASTER cannot be told to forget this minion's key" \
    "Start it. To go on regardless, set RACKWRIGHT_FORCE_REMOVE=$MASTER"
try_on "$MINION" stop "$ENROLMENT" || true
