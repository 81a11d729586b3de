#!/bin/bash
# Makes /mnt/trees a signed apt repository, laid out as packages.broadcom.com has Salt's.
set -euo pipefail
root=/mnt/artifactory/saltproject-deb key=/mnt/artifactory/api/security/keypair/SaltProjectKey
mkdir -p $root/{pool,dists/stable/main/binary-amd64} $key

GNUPGHOME=$(mktemp -d)
export GNUPGHOME
gpg --batch --passphrase '' --quick-generate-key 'Rackwright lab' rsa2048 sign never
gpg --armor --export >$key/public

python3 -m compileall -qq -j0 --invalidation-mode unchecked-hash -s /mnt/trees/salt-common -p / \
  /mnt/trees/salt-common/opt || true # some are templates
for tree in /mnt/trees/{,next/}salt-*; do dpkg-deb -Znone --build "$tree" $root/pool; done
rm -r /mnt/trees

cd $root
apt-ftparchive packages pool >dists/stable/main/binary-amd64/Packages
apt-ftparchive -o APT::FTPArchive::Release::Codename=stable -o APT::FTPArchive::Release::Components=main \
  release dists/stable | gpg --clearsign >/mnt/InRelease
mv /mnt/InRelease dists/stable
