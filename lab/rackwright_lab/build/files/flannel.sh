#!/bin/bash
# Stands in for flannel's CNI plugin, which hands the node's subnet to the plugin `bridge`. Like the real one, it
# fails until flanneld has written that subnet down.
set -eu
[[ $CNI_COMMAND != VERSION ]] || exec /opt/cni/bin/bridge
# shellcheck source=/dev/null
. /run/flannel/subnet.env
gateway=${FLANNEL_SUBNET%/*}
subnet=${gateway%.*}.$((${gateway##*.} - 1))/${FLANNEL_SUBNET#*/}
exec /opt/cni/bin/bridge <<END
{"cniVersion": "0.3.1", "name": "cbr0", "type": "bridge", "hairpinMode": true, "isDefaultGateway": true,
 "mtu": $FLANNEL_MTU, "ipam": {"type": "host-local", "subnet": "$subnet", "routes": [{"dst": "$FLANNEL_NETWORK"}]}}
END
