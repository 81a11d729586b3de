#!/bin/sh
# Describes the subnet that flannel got for this node to the standard bridge plugin.
set -eu
until [ -s /run/flannel/subnet.env ]; do sleep 0.2; done
# shellcheck source=/dev/null
. /run/flannel/subnet.env
# FLANNEL_SUBNET holds the gateway, which is the subnet's first address.
gateway=${FLANNEL_SUBNET%/*}
subnet=${gateway%.*}.$((${gateway##*.} - 1))/${FLANNEL_SUBNET#*/}
cat >/etc/cni/net.d/.rackwright <<END
{"cniVersion": "0.4.0", "name": "rackwright", "plugins": [
  {"type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "hairpinMode": true, "mtu": $FLANNEL_MTU,
   "ipam": {"type": "host-local", "ranges": [[{"subnet": "$subnet"}]]}},
  {"type": "portmap", "capabilities": {"portMappings": true}}]}
END
mv /etc/cni/net.d/.rackwright /etc/cni/net.d/10-rackwright.conflist
