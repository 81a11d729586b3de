#!/bin/bash
# The Docker API of the host that these run on. Unlike the docker program, it keeps tokens off command lines.

call() {
  local reply
  reply=$(curl -q -sS --noproxy '*' --max-time 90 --unix-socket /var/run/docker.sock -w '%{http_code}' "${@:2}" \
    "http://docker$1") || return
  if [[ ${reply: -3} == 2* ]]; then printf '%s\n' "${reply%???}"; else
    printf '%s' "${reply%???}" | jq -r '"Docker: \(.message)"' >&2
    return 1
  fi
}

# get PATH [FILTERS]
get() { call "$1" --get --data-urlencode "filters=${2:-}"; }
# post PATH: the body is on standard input.
post() { call "$1" -H 'Content-Type: application/json' --data-binary @- >/dev/null; }

own() { get /info | jq -r ".Swarm.$1"; }

# interface_mtu ADDRESS: an address that is translated on its way here stands for the default route.
interface_mtu() {
  local device
  device=$(ip -j address show to "$1" | jq -r 'map(.ifname // empty)[0] // empty')
  cat "/sys/class/net/${device:-$(ip -j route show default | jq -r '.[0].dev')}/mtu"
}
