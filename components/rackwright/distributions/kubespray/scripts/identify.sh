#!/bin/bash
# Tells a host what the inventory calls it, so that a step needs no more than a login to learn that.
put /var/lib/rackwright/kubespray-host "$IDENTITY"
[[ -z $CA ]] || put "$CA_FILE" "$CA"
