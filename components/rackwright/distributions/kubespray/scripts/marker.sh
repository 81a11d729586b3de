#!/bin/bash
# Functions that run on a host and keep its record of the last playbook run: the digests of the variables and
# of the labels that the run applied, and the name servers that it had before.

# Prints the host's identity, and then its record if it has one.
describe() {
  cat /var/lib/rackwright/kubespray-host
  [[ ! -e /var/lib/rackwright/kubespray ]] || cat /var/lib/rackwright/kubespray
}
# note VARIABLES_DIGEST LABELS_DIGEST: writes the record.
note() { echo "$*" >/var/lib/rackwright/kubespray; }
unnote() { rm -f /var/lib/rackwright/kubespray; }

# Prints the name servers that the host had before Kubespray first ran on it. Kubespray points the host at the
# cluster's DNS, which by default forwards to the host's servers, and so to itself.
resolvers() {
  local kept=/var/lib/rackwright/kubespray-resolvers file=/run/systemd/resolve/resolv.conf
  if [[ ! -e $kept && ! -e /etc/kubernetes/kubelet.conf ]]; then
    [[ -e $file ]] || file=/etc/resolv.conf
    awk '$1 == "nameserver" && $2 !~ /^(127\.|::1$|fe80:)/ { print $2 }' "$file" >"$kept"
  fi
  [[ ! -e $kept ]] || cat "$kept"
}
