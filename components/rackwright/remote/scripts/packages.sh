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

SOURCES_ADVICE='If names do not resolve, give the cloud dns_servers. Otherwise check the site settings: repositories, proxy and certificates'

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

# Replace the signing key of the Kubernetes packages with the newest minor release's copy of it. The key's life is
# extended now and then, but the repository of a release that has ended keeps the copy that expires.
renew_kubernetes_key() {
  local source minor key=/etc/apt/keyrings/rackwright-kubernetes.asc
  source=$(grep -soE '[^ ]+/core:/stable:/v1\.[0-9]+' /etc/apt/sources.list.d/rackwright-kubernetes.list) || return
  for ((minor = ${source##*.} + 15; minor >= ${source##*.}; minor--)); do
    proxied curl -fsL -m 30 -o "$key.new" "${source%.*}.$minor/deb/Release.key" && mv "$key.new" "$key" && return
  done
  return 1
}

# apt_update: Refresh apt's package lists. It returns 1 if apt is locked, so that `within` can retry it.
# Unattended upgrades hold the lock after a first boot. Any other error fails the step at once.
apt_update() {
  LC_ALL=C apt-get update -qq 2>&1 | tee apt_output && return
  if grep -qE 'EXPKEYSIG|Expired on' apt_output && renew_kubernetes_key; then
    LC_ALL=C apt-get update -qq 2>&1 | tee apt_output && return
  fi
  grep -q 'Could not get lock' apt_output ||
    fail 'apt cannot read its package sources' "$SOURCES_ADVICE"
  return 1
}

# hold_packages NAME...: Keep apt from upgrading these packages. apt-mark does not wait for dpkg's lock itself.
hold_packages() { within 300 apt-mark hold "$@"; }

# install_packages PACKAGE...: Install these packages, even if they are held or this downgrades them.
# The steps on a host take turns, because apt's own locks let one run's update corrupt another's package cache.
install_packages() {
  [[ $FAMILY != flatcar ]] || fail "Flatcar takes no packages, and this needs $*" 'Use another image for this machine'
  say "installing $*"
  if [[ $FAMILY == debian ]]; then
    {
      flock -w 1800 7 || fail 'another step has been installing packages for half an hour' 'See what apt-get waits for'
      within 300 apt_update
      NEEDRESTART_SUSPEND=1 apt-get install -y -qq --no-install-recommends --allow-change-held-packages \
        --allow-downgrades -o Dpkg::Use-Pty=0 -o DPkg::Lock::Timeout=300 -o Dpkg::Options::=--force-confold "$@"
    } 7</etc/apt
  else
    proxied dnf install -y -q --setopt=disable_excludes=rackwright-kubernetes "$@"
  fi || fail "cannot install $*" "Check that the package sources hold these versions. $SOURCES_ADVICE"
}

# ensure_packages NAME...: Install the packages that are missing, and upgrade none of the others.
ensure_packages() {
  local name missing=()
  for name; do installed "$name" || missing+=("$name"); done
  ((${#missing[@]} == 0)) || install_packages "${missing[@]}"
}

# ensure_kernel_module NAME: From release 10 on, the CentOS family has some netfilter modules in a package that
# cloud images leave out. It must match the running kernel, and only the latest kernels stay in the repositories.
ensure_kernel_module() {
  [[ $FAMILY != centos ]] || modinfo "$1" >/dev/null || (install_packages "kernel-modules-extra-$(uname -r)") ||
    fail "it lacks the kernel module $1, and kernel-modules-extra for its kernel $(uname -r) cannot be installed" \
      'Update its kernel and reboot it, or use a newer image'
}
