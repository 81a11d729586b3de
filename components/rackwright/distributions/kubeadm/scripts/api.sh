#!/bin/bash
# Functions that run on a node and query the Kubernetes API, or the ports of other nodes.

# Runs kubectl on a control node. It uses that node's own API server, so the endpoint need not be up.
kube() { kubectl --kubeconfig /etc/kubernetes/admin.conf --server "https://${API_ADDRESS:-$(own_address)}:6443" "$@"; }
own_address() { sed -n 's/.*--advertise-address=//p' /etc/kubernetes/manifests/kube-apiserver.yaml; }

# run_kubectl INPUT ARGUMENT...: runs kubectl with INPUT on its standard input.
run_kubectl() { printf '%s' "$1" | kube "${@:2}"; }

serves_api() { [[ -e /etc/kubernetes/admin.conf ]] && kube get --raw /readyz --request-timeout 5s >/dev/null; }

# Prints an archive of the files that `shared_files` names. It is empty if there are none.
pack_shared_files() {
  { [[ ! -e /etc/rackwright/shared-files ]] || sed 's,^/,,' /etc/rackwright/shared-files; } |
    tar -C / -cz --dereference --numeric-owner --verbatim-files-from -T - ||
    fail "$HOSTNAME lacks a file of shared_files" 'Put it there, or take it out of that setting'
}

# listens ADDRESS PORT: succeeds if a TCP connection can be opened.
# shellcheck disable=SC2016  # the inner shell expands it
listens() { timeout 5 bash -c ': <"/dev/tcp/$1/$2"' - "$1" "$2" 2>/dev/null; }

# listening PORT ADDRESS...: prints the addresses that accept a connection on PORT.
listening() {
  local address
  for address in "${@:2}"; do { ! listens "$address" "$1" || echo "$address"; } & done
  wait
}

# node_field NODE JSONPATH: prints a field of a Node, or nothing if there is no such node.
node_field() { kube get node "$1" --ignore-not-found -o "jsonpath=$2"; }
is_ready() { [[ $(node_field "$1" '{.status.conditions[?(@.type=="Ready")].status}') == True ]]; }
