#!/bin/bash
# Functions that run on a host and keep its record of the last playbook run: the digests of the variables and
# of the labels that the run applied.

# Prints the host's identity, and then its record if it has one.
describe() {
  cat /var/lib/rackwright/kubespray-host
  [[ ! -e /var/lib/rackwright/kubespray ]] || cat /var/lib/rackwright/kubespray
}
# note VARIABLES_DIGEST LABELS_DIGEST: writes the record.
note() { echo "$*" >/var/lib/rackwright/kubespray; }
unnote() { rm -f /var/lib/rackwright/kubespray; }
