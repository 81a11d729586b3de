#!/bin/bash
# What `rackwright status` learns from a node.

probe() {
  local files=(/var/lib/kubelet/pki/kubelet-client-current.pem)
  [[ $(membership) == joined ]] || return 0
  echo "version $(kubelet --version | sed 's/.* v//')"
  [[ ! -e /etc/kubernetes/admin.conf ]] || files+=(/etc/kubernetes/pki/{,etcd/}*.crt)
  expiries "${files[@]}"
  serves_api 2>/dev/null || return 0
  echo quorum
  kube get nodes --no-headers | awk '{ sub(/,SchedulingDisabled/, ",cordoned", $2); sub(/^Not/, "not-", $2); print "node", $1, tolower($2) }'
}
