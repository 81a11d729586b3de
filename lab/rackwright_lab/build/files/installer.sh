#!/bin/bash
# installer.sh SUITE: lays Debian's packaged network installer out in /mnt, as a mirror has it.
set -euo pipefail
images=/mnt/debian/dists/$1/main/installer-amd64/current/images
place=netboot/debian-installer/amd64
mkdir -p "$images/$place" /mnt/work
cd /mnt/work
apt-get update
apt-get download debian-installer-12-netboot-amd64
dpkg-deb --extract ./*.deb .
cp usr/lib/debian-installer/images/12/amd64/text/debian-installer/amd64/{linux,initrd.gz} "$images/$place"
cd "$images"
sha256sum ./$place/* >SHA256SUMS
rm -r /mnt/work
