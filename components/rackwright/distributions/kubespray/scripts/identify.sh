#!/bin/bash
# Stores a host's inventory name, address and system on the host, so that a step can learn them by logging in.
# It also installs the CA certificates of the cloud's API, if there are any.
put /var/lib/rackwright/kubespray-host "$IDENTITY"
[[ -z $CA ]] || put "$CA_FILE" "$CA"

# Kubespray gives the host its inventory name, and points it at the cluster's DNS. Whenever that is out of
# reach, sudo would wait ten seconds in each task to resolve the name.
forget_own_name() { [[ ! -w /etc/hosts ]] || sed -i '/ # rackwright-kubespray$/d' /etc/hosts; }
read -r name address _ <<<"$IDENTITY"
if [[ -w /etc/hosts ]] && ! grep -qF "$address $name " /etc/hosts; then
  on_release 45-own-name forget_own_name
  sed -i "\$a $address $name # rackwright-kubespray" /etc/hosts
fi
