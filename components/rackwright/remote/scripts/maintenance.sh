#!/bin/bash
# Functions that update a host's packages and reboot it.

# update_system [DNF_OPTION]...: Upgrade all packages that are not held. It runs on the host, with
# packages.sh.
update_system() {
  if [[ $FAMILY == debian ]]; then
    within 300 apt_update
    NEEDRESTART_SUSPEND=1 apt-get dist-upgrade -y -qq -o Dpkg::Use-Pty=0 -o DPkg::Lock::Timeout=300 \
      -o Dpkg::Options::=--force-confold
  else
    proxied dnf upgrade -y -q "$@"
  fi || fail "cannot update the packages of $HOSTNAME" 'Correct what the output below reports'
}

# The marker file is in /run, so it disappears with the reboot.
order_reboot() { touch /run/rackwright-before-reboot && systemd-run --quiet --on-active 1 --timer-property AccuracySec=1ms systemctl reboot; }
has_rebooted() { [[ ! -e /run/rackwright-before-reboot ]]; }

# reboot_host HOST SECONDS: Reboot a host from a ClusterStep, and fail unless it is back within that time.
reboot_host() {
  say "rebooting $1"
  on "$1" order_reboot
  within "$2" try_on "$1" has_rebooted || fail "$1 has not come back from its reboot" 'Look at its console'
}
