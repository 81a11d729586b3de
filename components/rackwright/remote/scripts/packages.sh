#!/bin/bash
# Installing packages on the Debian and CentOS families.

# shellcheck source=/dev/null
os_field() { (. /etc/os-release && echo "${!1:-}"); }

case " $(os_field ID) $(os_field ID_LIKE) " in
  *' debian '* | *' ubuntu '*) FAMILY=debian ;;
  *' rhel '* | *' centos '* | *' fedora '*) FAMILY=centos ;;
  *' flatcar '*) FAMILY=flatcar ;;
  *) fail "$(os_field PRETTY_NAME) is not supported" 'Use a Debian, Ubuntu or CentOS-family image' ;;
esac

# proxied COMMAND...: runs it with the site's proxy, which nothing else here may inherit.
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

# Waits for the lock, which unattended upgrades hold after a first boot, and for nothing else.
apt_update() {
  LC_ALL=C apt-get update -qq 2>&1 | tee apt_output && return
  grep -q 'Could not get lock' apt_output ||
    fail 'apt cannot read its package sources' 'Check the site settings: repositories, proxy and certificates'
  return 1
}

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

# ensure_packages NAME...: installs those that are missing, and upgrades none.
ensure_packages() {
  local name missing=()
  for name; do installed "$name" || missing+=("$name"); done
  ((${#missing[@]} == 0)) || install_packages "${missing[@]}"
}
