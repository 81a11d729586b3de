#!/bin/bash
# Functions that install packages on a host. Loading this file sets FAMILY to debian, centos or flatcar.

# shellcheck source=/dev/null
os_field() { (. /etc/os-release && echo "${!1:-}"); }

case " $(os_field ID) $(os_field ID_LIKE) " in
  *' debian '* | *' ubuntu '*) FAMILY=debian ;;
  *' rhel '* | *' centos '* | *' fedora '*) FAMILY=centos ;;
  *' flatcar '*) FAMILY=flatcar ;;
  *) fail "$(os_field PRETTY_NAME) is not supported" 'Use a Debian, Ubuntu or CentOS-family image' ;;
esac

# proxied COMMAND...: Run a command with the site's proxy variables, which no other command may inherit.
# shellcheck source=/dev/null
proxied() (
  set -a
  [[ ! -f /etc/rackwright/proxy.env ]] || . /etc/rackwright/proxy.env
  "$@"
)

installed() {
  if [[ $FAMILY == debian ]]; then
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
  else
    rpm -q --whatprovides "$1" >/dev/null
  fi
}

# apt_update: Refresh apt's package lists. It returns 1 if apt is locked, so that `within` can retry it.
# Unattended upgrades hold the lock after a first boot. Any other error fails the step at once.
apt_update() {
  LC_ALL=C apt-get update -qq 2>&1 | tee apt_output && return
  grep -q 'Could not get lock' apt_output ||
    fail 'apt cannot read its package sources' 'Check the site settings: repositories, proxy and certificates'
  return 1
}

# install_packages PACKAGE...: Install these packages, even if they are held or this downgrades them.
install_packages() {
  [[ $FAMILY != flatcar ]] || fail "Flatcar takes no packages, and this needs $*" 'Use another image for this machine'
  say "installing $*"
  if [[ $FAMILY == debian ]]; then
    within 300 apt_update
    NEEDRESTART_SUSPEND=1 apt-get install -y -qq --no-install-recommends --allow-change-held-packages \
      --allow-downgrades -o Dpkg::Use-Pty=0 -o DPkg::Lock::Timeout=300 -o Dpkg::Options::=--force-confold "$@"
  else
    proxied dnf install -y -q --setopt=disable_excludes=rackwright-kubernetes "$@"
  fi || fail "cannot install $*" 'Check that the package sources can be reached and hold these versions'
}

# ensure_packages NAME...: Install the packages that are missing, and upgrade none of the others.
ensure_packages() {
  local name missing=()
  for name; do installed "$name" || missing+=("$name"); done
  ((${#missing[@]} == 0)) || install_packages "${missing[@]}"
}
