#!/bin/bash
# toolbox.sh MIRROR SUITE PACKAGE...: adds the lab's tools to a copy of the hosts' image.
set -euo pipefail
mirror=$1 suite=$2
shift 2
printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
chmod +x /usr/sbin/policy-rc.d
cp /var/lib/dpkg/status /var/lib/dpkg/status.host
echo "deb $mirror $suite main" >/etc/apt/sources.list
apt-get update
apt-get install --yes --no-install-recommends "$@"

# This release's etcd is too old for Kubernetes. The next one's runs here, being written in Go.
echo "deb $mirror trixie main" >/etc/apt/sources.list.d/next.list
apt-get update
cd /tmp
apt-get download etcd-server/trixie etcd-client/trixie
for package in etcd-*.deb; do dpkg-deb --extract "$package" /opt/etcd; done
rm /etc/apt/sources.list.d/next.list
