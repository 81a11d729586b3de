#!/bin/bash
# publish.sh KEY [COMPONENT SUITE...]: makes /mnt a signed apt repository of the packages in /mnt/pool, and of
# those that lie unpacked in /mnt/trees. Without a component, the repository is a flat one.
set -euo pipefail
shopt -s nullglob
key=$1 component=$2
shift 2
GNUPGHOME=$(mktemp -d)
export GNUPGHOME
gpg --batch --import <<<"$key"

cd /mnt
mkdir -p pool
for tree in trees/*; do dpkg-deb -Znone --build "$tree" pool; done
rm -rf trees
apt-ftparchive packages pool >Packages

# sign FOLDER OPTION...: writes the signed list of the indexes in FOLDER.
sign() {
  apt-ftparchive "${@:2}" release "$1" | gpg --clearsign >"$GNUPGHOME/InRelease"
  mv "$GNUPGHOME/InRelease" "$1"
}
[[ $component ]] || sign .
for suite; do
  install -D -m 644 Packages "dists/$suite/$component/binary-amd64/Packages"
  sign "dists/$suite" -o APT::FTPArchive::Release::Codename="$suite" \
    -o APT::FTPArchive::Release::Components="$component"
done
rm -rf "$GNUPGHOME"
