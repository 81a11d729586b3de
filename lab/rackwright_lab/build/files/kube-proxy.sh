#!/bin/sh
# The size of the connection table belongs to the machine's kernel, which a host must leave alone.
set -e
sed 's/maxPerCore: .*/maxPerCore: 0/' /var/lib/kube-proxy/config.conf >/config.conf
exec /opt/bin/kube-proxy "$@" --config=/config.conf
