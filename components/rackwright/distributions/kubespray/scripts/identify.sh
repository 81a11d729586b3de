#!/bin/bash
# Stores a host's inventory name, address and system on the host, so that a step can learn them by logging in.
# It also installs the CA certificates of the cloud's API, if there are any.
put /var/lib/rackwright/kubespray-host "$IDENTITY"
[[ -z $CA ]] || put "$CA_FILE" "$CA"
