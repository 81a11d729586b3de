#!/bin/bash
# Functions that add a vendor's package repository to a host.

# apt_source NAME KEY_URL SOURCE: Add an apt repository. SOURCE is its URL, suite and components.
apt_source() {
  local key=/etc/apt/keyrings/rackwright-$1.asc
  proxied curl -fsSL --retry 3 --create-dirs -o "$key" "$2" ||
    fail "cannot fetch $2" "$SOURCES_ADVICE. Or set the repository to a mirror"
  put "/etc/apt/sources.list.d/rackwright-$1.list" "deb [signed-by=$key] $3"
}

# rpm_source NAME KEY_URL URL [LINE]: Add a dnf repository. LINE is an extra line for its .repo file.
rpm_source() {
  put "/etc/yum.repos.d/rackwright-$1.repo" "$(printf '%s\n' "[rackwright-$1]" "name=$1" "baseurl=$3" gpgcheck=1 "gpgkey=$2" "${4:-}")"
}
