#!/bin/bash
# The folder that these scripts run in holds ssh_config, and the files that they copy. CONTROL and WORKERS name
# the nodes.
set -euo pipefail
# shellcheck disable=SC2034  # the scripts that load this file use them
read -ra control <<<"${CONTROL:?}" && read -ra workers <<<"${WORKERS:?}"

on() { ssh -F ssh_config "$1" "set -e; ${*:2}"; }

kubectl() { on control-1 kubectl --kubeconfig /etc/kubernetes/admin.conf "$@"; }

# together FUNCTION HOST...
together() {
  local host job jobs=()
  for host in "${@:2}"; do
    "$1" "$host" &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do wait "$job"; done
}

# add_source HOST NAME KEY_URL SOURCE
add_source() {
  on "$1" "curl -fsSL --create-dirs -o /etc/apt/keyrings/$2.asc $3
    echo 'deb [signed-by=/etc/apt/keyrings/$2.asc] $4' >/etc/apt/sources.list.d/$2.list"
}

add_docker_source() {
  add_source "$1" docker https://download.docker.com/linux/debian/gpg 'https://download.docker.com/linux/debian bookworm stable'
}

install_on() {
  on "$1" "apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -yqq --no-install-recommends ${*:2}"
}
