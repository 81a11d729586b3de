#!/bin/bash
# Stages Docker's settings; see staging.sh. A host that is in no swarm gets them at once. A member of a swarm
# gets them later, when the rolling restart reaches it.
staged=/var/lib/rackwright/docker tls=/etc/rackwright/docker-tls
if [[ ! -e $staged/applied.json ]]; then
  original=$({ cat /etc/docker/daemon.json 2>/dev/null || true; } | jq -s '.[0] // {}') ||
    fail '/etc/docker/daemon.json is not valid JSON' 'Correct that file'
  put $staged/original.json "$original" 600
  put $staged/applied.json '{}' 600
fi

# Runs when the host is released, and takes Rackwright's settings out of Docker's configuration.
release_docker() {
  echo '{}' >/var/lib/rackwright/docker/wanted.json
  : >/var/lib/rackwright/docker/wanted.conf
  needs_restart || return 0
  install_staged
  # All hosts are released at once, so Docker is not restarted on members of a swarm that keeps running.
  [[ $(docker info -f '{{.Swarm.LocalNodeState}}') != inactive ]] || systemctl restart docker
}
put /etc/rackwright/release.d/50-docker "$(declare -f wanted_daemon_json needs_restart install_staged release_docker)
release_docker"

if $ENDS_SWARM; then on_release 41-adopted-swarm leave_swarm; else drop /etc/rackwright/release.d/41-adopted-swarm; fi
[[ -e $staged/updates ]] || put $staged/updates "$UPDATES"

state=$(own LocalNodeState) mtu=${MTU:-$(interface_mtu "$ADDRESS")} defaults='{}'
# An adopted node keeps its MTU settings.
[[ $state != inactive ]] || touch $staged/sets-mtu
if [[ -e $staged/sets-mtu ]] && ((mtu != 1500)); then
  defaults=$(get /version | jq --argjson mtu "$mtu" '{"com.docker.network.driver.mtu": ($mtu | tostring)} as $option |
    {mtu: $mtu} + if (.Version | split(".")[0] | tonumber) < 24 then {} else
      {"default-network-opts": {overlay: $option, bridge: $option}} end')
fi
put $staged/wanted.json "$(printf '%s' "$defaults" "$CONFIG" | jq -s --slurpfile original $staged/original.json \
  '(.[0] | with_entries(select(.key as $key | $original[0] | has($key) | not))) * .[1]')" 600

unit=
if [[ $TLS_KEY ]]; then
  put $tls/ca.pem "${TLS[0]}"
  put $tls/cert.pem "${TLS[1]}"
  put $tls/key.pem "$TLS_KEY" 600
  read -ra files <<<"$(systemctl show docker --value -p FragmentPath) $(systemctl show docker --value -p DropInPaths)"
  start=$(for file in "${files[@]}"; do [[ $file == */zz-rackwright.conf ]] || sed -n 's/^ExecStart=\(.\+\)/\1/p' "$file"; done | tail -n 1)
  # Without any -H, Docker listens on its usual socket. The -H added below would turn that default off.
  [[ $start =~ \ (-H|--host) ]] || start+=' -H unix://'
  unit="ExecStart=
ExecStart=$start -H tcp://0.0.0.0:$PORT --tlsverify --tlscacert $tls/ca.pem --tlscert $tls/cert.pem --tlskey $tls/key.pem"
fi
# Docker reads the proxy settings and certificates only when it starts. Their checksum is part of its unit, so
# that a change calls for a restart.
read_once=$(cat /etc/rackwright/proxy.env /{usr/local/share/ca-certificates,etc/pki/ca-trust/source/anchors}/rackwright.crt \
  2>/dev/null || true)${TLS[*]}
put $staged/wanted.conf "${read_once:+# $(cksum <<<"$read_once")
[Service]
EnvironmentFile=-/etc/rackwright/proxy.env
$unit}"

if [[ $state == inactive ]]; then
  ! needs_restart || restart_docker
  # Containers on overlays reach the outside through this bridge. Docker would create it with an MTU of 1500.
  if ((mtu != 1500)) && ! docker network inspect docker_gwbridge >/dev/null 2>&1; then
    docker network create --opt=com.docker.network.bridge.{name=docker_gwbridge,enable_icc=false,enable_ip_masquerade=true} \
      --opt "com.docker.network.driver.mtu=$mtu" docker_gwbridge
  fi
fi
