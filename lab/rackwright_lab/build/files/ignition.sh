#!/bin/bash
# Puts Debian's build of Ignition and its validator into /mnt.
set -euo pipefail
cd "$(mktemp -d)"
apt-get update
apt-get download ignition
dpkg-deb --extract ./*.deb .
find . -type f \( -name ignition -o -name ignition-validate \) -perm -u+x -exec mv -t /mnt {} +
