#!/bin/bash
# Functions that run on a host, and print what differs from the way that Rackwright has left it.

# Prints three lines for each file that host.sh has recorded and that differs: how, its owner, and its path.
changed_files() {
  local entry file sum owner folder=/var/lib/rackwright/written
  [[ -d $folder ]] || return 0
  find $folder -type f | sort | while IFS= read -r entry; do
    file=${entry#"$folder"}
    { read -r sum && IFS= read -r owner; } <"$entry"
    if [[ ! -e $file ]]; then
      printf '%s\n' deleted "$owner" "$file"
    elif [[ $(sha256sum <"$file") != "$sum" ]]; then
      printf '%s\n' edited "$owner" "$file"
    fi
  done
}

# Prints Rackwright's own units that should be active, and the programs that it has set up on this host.
wanted_units() {
  local file
  for file in /etc/systemd/system/rackwright-*.{timer,service}; do
    grep -qs '^WantedBy=' "$file" || continue
    if ! grep -q ^Type=oneshot "$file" || grep -q ^RemainAfterExit=yes "$file"; then echo "${file##*/}"; fi
  done
  if compgen -G '/etc/rackwright/haproxy.d/*/*' >/dev/null; then echo haproxy; fi
  if [[ -e /etc/rackwright/release.d/60-keepalived ]]; then echo keepalived; fi
  if [[ -e /var/lib/rackwright/salt-minion ]]; then echo salt-minion; fi
  if is_salt_master; then echo salt-master; fi
}
is_salt_master() { [[ -d /var/lib/rackwright/salt/minions ]] && systemctl is-enabled -q salt-master; }

stopped_units() {
  local unit state
  for unit in $(wanted_units); do
    state=$(systemctl show --value --property=ActiveState "$unit")
    [[ $state != inactive && $state != failed ]] || echo "$unit"
  done
}

# Prints `deleted` or `edited` if the host firewall's table is not the one that was loaded.
firewall_change() {
  local tables loaded=/run/rackwright-firewall.sum
  grep -rqs . /etc/rackwright/firewall.d || return 0
  tables=$(nft list tables)
  if ! grep -qx 'table inet rackwright' <<<"$tables"; then
    echo deleted
  elif [[ -e $loaded && $(nft list table inet rackwright | sha256sum) != "$(<$loaded)" ]]; then
    echo edited
  fi
}

# Prints `invalid` or `edited` if Docker's settings are not those that Rackwright has staged. Needs staging.sh.
docker_change() {
  if [[ -e /etc/docker/daemon.json ]] && ! jq empty /etc/docker/daemon.json; then
    echo invalid
  elif needs_restart; then
    echo edited
  fi
}

# On a Salt master, prints `enrolled NAME` and `accepted NAME` for each minion that is so.
salt_keys() {
  is_salt_master || return 0
  find /var/lib/rackwright/salt/minions -type f ! -name '.*' -printf 'enrolled %f\n'
  find /etc/salt/pki/master/minions -type f -printf 'accepted %f\n'
}

# On a control node, prints etcd's members as JSON.
etcd_members() {
  local pki=/etc/kubernetes/pki/etcd
  curl -fsS -m 10 --noproxy '*' --cacert $pki/ca.crt --cert $pki/peer.crt --key $pki/peer.key -d '{}' \
    https://127.0.0.1:2379/v3/cluster/member/list
}

# Prints a line for each backup program: its name, and its latest snapshots as JSON.
latest_backups() {
  local program found
  for program in /usr/local/sbin/rackwright-backup-*; do
    [[ -x $program ]] || continue
    found=$("$program" snapshots --json --no-lock --latest 1 --host rackwright)
    echo "${program##*/rackwright-backup-} $found"
  done
}
