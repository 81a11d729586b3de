#!/bin/bash
# Functions that run on a control node and approve the kubelets' requests for serving certificates.
# A certificate from the cluster's CA could pass for the API server's, so a node gets one only for its own name
# and for the addresses that Rackwright has put on its Node. A kubelet cannot set labels with that prefix.

# hex TEXT: prints the text's bytes in hexadecimal.
hex() { printf '%s' "$1" | od -An -v -tx1 | tr -d ' \n'; }

# asks_only_for REQUEST NODE ADDRESS...: succeeds if a PEM request is for this node, and for no other name.
# openssl prints a name with a comma or a line break as if it were two, so this compares the encoded names.
asks_only_for() {
  local address names allowed
  [[ $(openssl req -noout -subject -nameopt RFC2253 <<<"$1") == "subject=CN=system:node:$2,O=system:nodes" ]] || return 1
  # In DER, a DNS name is 82, its length and its text. An IPv4 address is 87, 04 and its four bytes.
  allowed=$(printf '82%02x%s' ${#2} "$(hex "$2")")
  for address in "${@:3}"; do
    # shellcheck disable=SC2086  # the four numbers are meant to be split
    allowed+=$(printf '|8704%02x%02x%02x%02x' ${address//./ })
  done
  names=$(openssl asn1parse <<<"$1" | grep -a -A 1 'X509v3 Subject Alternative Name') || return 1
  [[ $(wc -l <<<"$names") == 2 && ${names,,} =~ \[hex\ dump\]:30(81)?[0-9a-f]{2}($allowed)+$ ]]
}

# is_own_request CSR: succeeds if a node that Rackwright knows has made this request for itself.
is_own_request() {
  local request user addresses
  read -r request user < <(kube patch --local -f - --type merge -p '{}' -o 'jsonpath={.spec.request} {.spec.username}{"\n"}' <<<"$1") || return 1
  [[ $user =~ ^system:node:([a-z0-9][a-z0-9.-]*)$ ]] || return 1
  local node=${BASH_REMATCH[1]}
  addresses=$(kube get node "$node" -o 'jsonpath={.metadata.labels.node-restriction\.kubernetes\.io/rackwright-addresses}') || return 1
  # shellcheck disable=SC2086  # the label joins the addresses with underscores
  [[ $addresses ]] && asks_only_for "$(base64 -d <<<"$request")" "$node" ${addresses//_/ }
}

# Approves each such request that is pending, and leaves all others alone. It sends back the very object that
# it has checked, so the API refuses the approval if the request has been swapped for another of the same name.
approve_own_nodes() {
  local pending name csr approved='{"status": {"conditions": [{"type": "Approved", "status": "True", "reason": "RackwrightNode"}]}}'
  pending=$(kube get csr --field-selector spec.signerName=kubernetes.io/kubelet-serving \
    -o 'go-template={{range .items}}{{if not .status.conditions}}{{urlquery .metadata.name}} {{end}}{{end}}')
  for name in $pending; do
    csr=$(kube get --raw "/apis/certificates.k8s.io/v1/certificatesigningrequests/$name") || continue
    is_own_request "$csr" || continue
    kube patch --local -f - --type merge -p "$approved" -o json <<<"$csr" |
      kube replace --raw "/apis/certificates.k8s.io/v1/certificatesigningrequests/$name/approval" -f - >/dev/null || true
  done
}

# keep_approving true|false: whether a timer on this node approves renewals. It needs host.sh and timers.sh.
keep_approving() {
  local program=/usr/local/sbin/rackwright-approver
  if $1; then
    command -v openssl >/dev/null || install_packages openssl
    put $program "#!/bin/bash
set -euo pipefail
$(declare -f kube own_address hex asks_only_for is_own_request approve_own_nodes)
approve_own_nodes" 700
    add_timer approver "Approve the serving certificates of Rackwright's nodes" $program 'OnCalendar=minutely'
  elif [[ -e $program ]]; then
    remove_timer approver
  fi
}
