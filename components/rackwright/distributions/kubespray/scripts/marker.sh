#!/bin/bash
# On a host: what it is, and the digests of the variables and the labels that a run has brought it to.

describe() {
  cat /var/lib/rackwright/kubespray-host
  [[ ! -e /var/lib/rackwright/kubespray ]] || cat /var/lib/rackwright/kubespray
}
note() { echo "$*" >/var/lib/rackwright/kubespray; }
unnote() { rm -f /var/lib/rackwright/kubespray; }
