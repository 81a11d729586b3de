#!/bin/bash
# Refuses a running minion of another master. It changes nothing.
[[ ! -e /etc/rackwright/release.d/29-salt-minion ]] || exit 0
# A minion has this file once a master has accepted it.
[[ -e /etc/salt/pki/minion/minion_master.pub ]] || exit 0
advice='Check its address in the inventory. To move it to this master, stop salt-minion there'
case $(systemctl show --value --property ActiveState salt-minion) in inactive | failed) exit 0 ;; esac

# addresses_of NAME: prints its IPv4 addresses, or nothing if it has none.
addresses_of() { getent ahostsv4 "$1" | awk '{ print $1 }' || true; }
is_local() { [[ $1 == 127.* || $(ip -o -4 address show to "$1") ]]; }

# Salt reads these files in this order, and the last setting counts.
shopt -s nullglob
master=salt
for file in /etc/salt/minion /etc/salt/minion.d/*.conf; do
  [[ -e $file ]] || continue
  setting=$(sed -n '/^master *:/p' "$file" | tail -n 1)
  [[ -z $setting ]] || master=$(sed 's/^master *://; s/#.*//' <<<"$setting" | tr -d " \t\r\"'")
done
[[ $master =~ ^[A-Za-z0-9._-]+$ ]] || fail 'it is a running minion, and its settings name no single master' "$advice"

for theirs in $(addresses_of "$master"); do
  for ours in $(addresses_of "$MASTER_ADDRESS"); do
    [[ $theirs != "$ours" ]] || exit 0
    if is_local "$theirs" && is_local "$ours"; then exit 0; fi
  done
done
fail "it is a minion of another master, $master" "$advice"
