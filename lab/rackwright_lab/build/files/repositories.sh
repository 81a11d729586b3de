#!/bin/bash
# repositories.sh SUITE PACKAGE...: fills /mnt with signed apt repositories, laid out as
# deb.debian.org, pkgs.k8s.io and download.docker.com are. /mnt/trees holds our own packages, unpacked.
set -euo pipefail
suite=$1
shift
debian=/mnt/debian docker=/mnt/linux/debian
mkdir -p "$debian/pool/partial" "$docker/pool"

GNUPGHOME=$(mktemp -d)
export GNUPGHOME
gpg --batch --passphrase '' --quick-generate-key 'Rackwright lab' rsa2048 sign never
gpg --armor --export | tee "$debian/key.asc" >"$docker/gpg"

apt-get update
apt-get install --yes --download-only --no-install-recommends \
  -o Dir::State::status=/var/lib/dpkg/status.host -o Dir::Cache::archives="$debian/pool" "$@"

# Docker's own packages are out of reach, so the next Debian's build goes by their names.
sed "s/ $suite / trixie /" /etc/apt/sources.list >/tmp/next.list
next=(-o Dir::Etc::SourceList=/tmp/next.list -o APT::Get::List-Cleanup=false)
apt-get "${next[@]}" update
cd "$(mktemp -d)"
apt-get "${next[@]}" download docker.io docker-cli
dpkg-deb --extract docker.io_*.deb /mnt/trees/docker/docker-ce
dpkg-deb --extract docker-cli_*.deb /mnt/trees/docker/docker-ce-cli
rm ./*.deb
printf '#!/bin/sh\ngroupadd --system --force docker\n' | install /dev/stdin /mnt/trees/docker/docker-ce/DEBIAN/postinst

for tree in /mnt/trees/docker/*; do dpkg-deb -Znone --build "$tree" "$docker/pool"; done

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
for minor in /mnt/trees/v*; do
  kubernetes=/mnt/core:/stable:/${minor##*/}/deb
  install -D -m 644 "$docker/gpg" "$kubernetes/Release.key"
  for tree in "$minor"/*; do dpkg-deb -Znone --build "$tree" "$kubernetes"; done
  publish "$kubernetes" . . ''
done
rm -r /mnt/trees
