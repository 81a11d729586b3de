#!/bin/bash
# Removes MACHINE from the bastion's network boot server. If MACHINE is empty, it removes the whole server.

withdraw() {
  local root=/srv/rackwright-netboot mac
  [[ -d $root ]] || return 0
  if [[ -z $1 ]]; then
    [[ ! -e /etc/rackwright/release.d/20-netboot-debian ]] || bash /etc/rackwright/release.d/20-netboot-debian
    bash /etc/rackwright/release.d/25-netboot
  elif [[ -e $root/hosts/$1 ]]; then
    mac=$(cut -d , -f 1 "$root/hosts/$1" | tr : -)
    rm -rf "$root/hosts/$1" "$root/files/${mac:?}"
    systemctl try-reload-or-restart rackwright-netboot-dhcp
  fi
}

within 5 try_on "$NODE" withdraw "$MACHINE" || is_forced "$NODE" ||
  fail 'it accepts no login, and would go on offering the installer' \
    "Start it. To go on regardless, set RACKWRIGHT_FORCE_REMOVE=$NODE"
