#!/bin/bash
# Functions that call the local Docker API with curl. Unlike the docker CLI, this keeps tokens off command
# lines.

# call PATH CURL_ARGUMENT...: prints the reply's body. For a status other than 2xx, it fails with Docker's
# message.
call() {
  local reply
  reply=$(curl -q -sS --noproxy '*' --max-time 90 --unix-socket /var/run/docker.sock -w '%{http_code}' "${@:2}" \
    "http://docker$1") || return
  if [[ ${reply: -3} == 2* ]]; then printf '%s\n' "${reply%???}"; else
    printf '%s' "${reply%???}" | jq -r '"Docker: \(.message)"' >&2
    return 1
  fi
}

# get PATH [FILTERS]: sends a GET request. FILTERS is Docker's JSON.
get() { call "$1" --get --data-urlencode "filters=${2:-}"; }
# post PATH: sends a POST request, with the body from standard input.
post() { call "$1" -H 'Content-Type: application/json' --data-binary @- >/dev/null; }

# own FIELD: prints a field of this node's swarm status, such as NodeID.
own() { get /info | jq -r ".Swarm.$1"; }

# interface_mtu ADDRESS: prints the MTU of the interface that has this address. If none has it, as behind NAT,
# it prints that of the default route's interface.
interface_mtu() {
  local device
  device=$(ip -j address show to "$1" | jq -r 'map(.ifname // empty)[0] // empty')
  cat "/sys/class/net/${device:-$(ip -j route show default | jq -r '.[0].dev')}/mtu"
}
