#!/bin/bash
# Takes a minion's key off the master. The minion itself is not needed.

# forget MINION MACHINE: on the master, unless a successor has the name by now.
forget() {
  local record=/var/lib/rackwright/salt/minions/$1
  [[ -e $record && $(head -n 1 "$record") == "$2" ]] || return 0
  [[ ! -e /etc/salt/pki/master/minions/$1 ]] || salt-key --yes --delete "$1"
  rm "$record"
  (flock 8 && write_nodegroups) 8>/run/rackwright-salt-roles.lock
}

# stop ENROLMENT: on the minion, unless it has been enrolled anew.
stop() { ! grep -qsxF "$1" /var/lib/rackwright/salt-minion || bash /etc/rackwright/release.d/29-salt-minion; }

within 10 try_on "$MASTER" forget "$MINION" "$MACHINE" || [[ $MASTER == "$MINION" ]] || is_forced "$MASTER" || is_forced "$MINION" || is_destroy ||
  fail "the master $MASTER cannot be told to forget this minion's key" \
    "Start it. To go on regardless, set RACKWRIGHT_FORCE_REMOVE=$MASTER"
try_on "$MINION" stop "$ENROLMENT" || true
