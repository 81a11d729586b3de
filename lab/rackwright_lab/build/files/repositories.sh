#!/bin/bash
# repositories.sh MINOR SUITE PACKAGE...: fills /mnt with signed apt repositories, laid out as
# deb.debian.org, pkgs.k8s.io and download.docker.com are. /mnt/trees holds our own packages, unpacked.
set -euo pipefail
minor=$1 suite=$2
shift 2
debian=/mnt/debian kubernetes=/mnt/core:/stable:/v$minor/deb docker=/mnt/linux/debian
mkdir -p "$debian/pool/partial" "$kubernetes" "$docker/pool"

GNUPGHOME=$(mktemp -d)
export GNUPGHOME
gpg --batch --passphrase '' --quick-generate-key 'Rackwright lab' rsa2048 sign never
gpg --armor --export | tee "$debian/key.asc" "$docker/gpg" >"$kubernetes/Release.key"

apt-get update
apt-get install --yes --download-only --no-install-recommends \
  -o Dir::State::status=/var/lib/dpkg/status.host -o Dir::Cache::archives="$debian/pool" "$@"

# Docker's own packages are out of reach, so the next Debian's build goes by their names.
sed "s/ $suite / trixie /" /etc/apt/sources.list >/tmp/next.list
next=(-o Dir::Etc::SourceList=/tmp/next.list -o APT::Get::List-Cleanup=false)
apt-get "${next[@]}" update
cd "$(mktemp -d)"
apt-get "${next[@]}" download docker.io docker-cli
dpkg-deb --extract docker.io_*.deb /mnt/trees/docker-ce
dpkg-deb --extract docker-cli_*.deb /mnt/trees/docker-ce-cli
rm ./*.deb

for tree in /mnt/trees/*; do
  into=$kubernetes
  [[ $tree != */containerd.io && $tree != */docker-* ]] || into=$docker/pool
  dpkg-deb -Znone --build "$tree" "$into"
done
rm -r /mnt/trees

# publish ROOT RELEASE_FOLDER INDEX_FOLDER COMPONENT
publish() {
  cd "$1"
  mkdir -p "$3"
  apt-ftparchive packages . >"$3/Packages"
  apt-ftparchive -o APT::FTPArchive::Release::Codename="${4:+$suite}" \
    -o APT::FTPArchive::Release::Components="$4" release "$2" | gpg --clearsign >/tmp/InRelease
  mv /tmp/InRelease "$2"
}
publish "$debian" "dists/$suite" "dists/$suite/main/binary-amd64" main
publish "$docker" "dists/$suite" "dists/$suite/stable/binary-amd64" stable
publish "$kubernetes" . . ''
