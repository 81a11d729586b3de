#!/bin/bash
# Functions that turn roles into nodegroups on the master. Each minion has a file in
# /var/lib/rackwright/salt/minions, with its machine's id on the first line and one role on each further line.

write_nodegroups() {
  local file=/etc/salt/master.d/zz-rackwright-roles.conf
  python3 - <<'EOF' | install -m 644 /dev/stdin $file.$$
import json, pathlib
groups = {}
for file in sorted(pathlib.Path("/var/lib/rackwright/salt/minions").glob("[!.]*")):
    for role in file.read_text().splitlines()[1:]:
        groups.setdefault(role, []).append(file.name)
print(json.dumps({"nodegroups": {role: "L@" + ",".join(ids) for role, ids in groups.items()}}, indent=1))
EOF
  mv $file.$$ $file
}

master_listens() { (: </dev/tcp/127.0.0.1/4506) 2>/dev/null; }

# Writes the nodegroups, and restarts the master if they have changed or it is not running. A master matches
# top files against the nodegroups that it started with. Minions that wait for the lock together share one
# restart, and the restart waits for any rackwright-salt-apply that is applying states.
apply_roles() (
  local file=/etc/salt/master.d/zz-rackwright-roles.conf running=/var/lib/rackwright/salt/running
  exec 8>/run/rackwright-salt-roles.lock 9>/run/rackwright-salt.lock
  flock 8
  write_nodegroups
  if [[ ! -e $running || $(<$file) != "$(<$running)" ]] || ! systemctl is-active -q salt-master; then
    flock 9
    write_nodegroups
    if ! systemctl restart salt-master || ! within 120 master_listens; then
      journalctl -u salt-master -n 20 -o cat --no-pager >&2
      fail 'salt-master does not start' 'Check master_config against the output below'
    fi
    cp $file $running
  fi
)
