#!/bin/bash
# make-rpms.sh VERSION...: on a Debian host, repacks the lab's packages of Kubernetes and containerd as RPMs, in
# signed repositories below /srv/rpms that are laid out as the public ones are.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive
apt-get update
apt-get install --yes --no-install-recommends createrepo-c gnupg rpm
gpg --batch --passphrase '' --quick-generate-key packager rsa2048 sign never
cd "$(mktemp -d)"

# pack REPOSITORY NAME VERSION [REQUIRED]: makes an RPM of the files in the folder NAME, if there is one. Each
# provides the shell for its own script, because the host's RPM database knows of none.
pack() {
  mkdir -p "$2" "$1"
  {
    printf '%s\n' "Name: $2" "Version: $3" 'Release: 1' "Summary: $2" 'License: none' 'AutoReqProv: no' \
      "${4:+Requires: $4}" 'Provides: /bin/sh' %description "$2" %install "cp -a $PWD/$2/. %{buildroot}" \
      %post 'systemctl daemon-reload' %files
    find "$2" ! -type d -printf '/%P\n'
  } >spec
  rpmbuild -bb -D "_rpmdir $1" -D '_binary_payload w0.ufdio' -D '__os_install_post %{nil}' \
    -D '_build_id_links none' -D 'debug_package %{nil}' spec
  rm -r "$2"
}

# unpack NAME[=VERSION]: puts the files of a Debian package into the folder NAME.
unpack() { apt-get download "$1" && dpkg-deb --extract ./*.deb "${1%=*}" && rm ./*.deb; }

# publish REPOSITORY KEY_FILE
publish() {
  rpmsign --addsign -D '_gpg_name packager' "$1"/*/*.rpm
  createrepo_c "$1"
  gpg --armor --export >"$2"
}

use_source() { echo "deb $1" >/etc/apt/sources.list.d/packed.list && apt-get update; }

for version; do
  place=core:/stable:/v${version%.*}
  use_source "https://pkgs.k8s.io/$place/deb/ /"
  for name in kubeadm kubectl kubelet; do unpack "$name=$version-*"; done
  unpack kubernetes-cni
  pack "/srv/rpms/$place/rpm" kubeadm "$version"
  pack "/srv/rpms/$place/rpm" kubectl "$version"
  pack "/srv/rpms/$place/rpm" kubelet "$version" kubernetes-cni
  pack "/srv/rpms/$place/rpm" kubernetes-cni 1.3.0
  publish "/srv/rpms/$place/rpm" "/srv/rpms/$place/rpm/repodata/repomd.xml.key"
done

use_source 'https://download.docker.com/linux/debian trixie stable'
unpack containerd.io
pack /srv/rpms/linux/centos/10/x86_64/stable containerd.io 2
publish /srv/rpms/linux/centos/10/x86_64/stable /srv/rpms/linux/centos/gpg

# The host has these programs from Debian already, but its RPM database starts empty.
for name in ca-certificates curl tar; do pack /srv/rpms/baseos "$name" 1; done
publish /srv/rpms/baseos /srv/rpms/baseos/key
