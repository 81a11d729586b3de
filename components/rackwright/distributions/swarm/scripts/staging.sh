#!/bin/bash
# Functions that apply Docker's staged settings, which wait in /var/lib/rackwright/docker until Docker may
# restart. There, wanted.json and wanted.conf are the keys of daemon.json and the systemd drop-in that
# Rackwright wants, applied.json holds the keys that it last applied, and original.json is the host's own
# daemon.json from before that.

# Prints daemon.json as it should be: the host's own keys, overridden by Rackwright's.
wanted_daemon_json() {
  local staged=/var/lib/rackwright/docker
  { cat /etc/docker/daemon.json 2>/dev/null || true; } | jq -sS --slurpfile applied $staged/applied.json \
    --slurpfile original $staged/original.json --slurpfile wanted $staged/wanted.json '
    reduce ($applied[0] | keys[]) as $key (.[0] // {};
      if $original[0] | has($key) then .[$key] = $original[0][$key] else del(.[$key]) end) * $wanted[0]'
}

# Succeeds if the staged settings differ from the installed ones.
needs_restart() {
  local unit=/etc/systemd/system/docker.service.d/zz-rackwright.conf
  [[ $(wanted_daemon_json) != "$({ cat /etc/docker/daemon.json 2>/dev/null || true; } | jq -sS '.[0] // {}')" ||
    $(</var/lib/rackwright/docker/wanted.conf) != "$(cat $unit 2>/dev/null)" ]]
}

# Installs the staged settings, without restarting Docker.
install_staged() {
  local merged unit=/etc/systemd/system/docker.service.d/zz-rackwright.conf
  merged=$(wanted_daemon_json)
  rm -f /etc/docker/daemon.json.new
  printf '%s\n' "$merged" | install -D -m 600 /dev/stdin /etc/docker/daemon.json.new
  mv /etc/docker/daemon.json{.new,}
  install -D -m 644 /var/lib/rackwright/docker/wanted.conf $unit
  grep -q . $unit || rm $unit
  systemctl daemon-reload
}

# Restarts Docker with the staged settings. If it does not start, this restores the previous ones and fails.
restart_docker() {
  local file staged=/var/lib/rackwright/docker since
  local files=(/etc/docker/daemon.json /etc/systemd/system/docker.service.d/zz-rackwright.conf)
  rm -f $staged/*.last
  for file in "${files[@]}"; do [[ ! -e $file ]] || cp -p "$file" "$staged/${file##*/}.last"; done
  install_staged
  since=$(date +%s)
  systemctl reset-failed docker.service docker.socket || true
  if systemctl restart docker; then
    cp $staged/{wanted,applied}.json
    return
  fi
  journalctl -u docker --since "@$since" -o cat --no-pager | grep -v 'level=\(info\|warning\)' | tail -n 12 >&2
  for file in "${files[@]}"; do
    rm -f "$file"
    [[ ! -e $staged/${file##*/}.last ]] || cp -p "$staged/${file##*/}.last" "$file"
  done
  systemctl daemon-reload
  systemctl reset-failed docker.service docker.socket || true
  systemctl restart docker
  fail "Docker on $HOSTNAME refuses its new settings, and runs with the old ones" 'Correct daemon_configuration'
}
