#!/bin/bash
# Undoes what steps did to a host, as each noted with on_release. Installed packages stay.

release() {
  local undo
  [[ $(cat /etc/rackwright/id 2>/dev/null) == "$1" ]] || return 0
  for undo in /etc/rackwright/release.d/*; do bash "$undo" || true; done
  rm -rf /etc/rackwright /var/lib/rackwright
}

try_on "$NODE" release "$ID" || within 5 try_on "$NODE" release "$ID" ||
  say "$NODE does not let us in, so it is left as it is. To clean it, run the scripts in its /etc/rackwright/release.d"
