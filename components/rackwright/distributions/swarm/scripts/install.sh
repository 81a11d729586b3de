#!/bin/bash
# Installs Docker, unless the host has it.
ensure_packages curl ca-certificates

release_docker_packages() {
  rm -f /etc/{apt/sources.list.d,apt/keyrings,yum.repos.d}/rackwright-docker.*
  xargs -r apt-mark unhold </var/lib/rackwright/docker-holds
}

if ! command -v dockerd >/dev/null; then
  names=(docker-ce docker-ce-cli) besides=()
  if [[ $PACKAGE == docker.io ]]; then
    [[ $FAMILY == debian ]] || fail 'only Debian and Ubuntu have docker.io' 'Use the package docker-ce'
    names=(docker.io)
    within 300 apt_update
    # From Debian 13 on, the docker CLI is a separate package.
    [[ $(apt-cache depends docker.io) != *docker-cli* ]] || names+=(docker-cli)
  elif [[ $FAMILY == debian ]]; then
    apt_source docker "$REPOSITORY/$(os_field ID)/gpg" "$REPOSITORY/$(os_field ID) $(os_field VERSION_CODENAME) stable"
  else
    rpm_source docker "$REPOSITORY/centos/gpg" "$REPOSITORY/centos/\$releasever/\$basearch/stable"
  fi
  # Where the kernel has AppArmor, no container starts without its parser.
  [[ $FAMILY != debian || ! -d /sys/kernel/security/apparmor ]] || besides=(apparmor)
  ensure_kernel_module xt_addrtype
  installed jq || besides+=(jq)
  put /var/lib/rackwright/docker-holds ''
  on_release 55-docker-packages release_docker_packages
  if [[ $FAMILY == debian ]]; then
    install_packages "${names[@]/%/${VERSION:+=5:$VERSION}}" "${besides[@]}"
    # The packages are held, because an unattended upgrade would restart all managers at about the same time.
    put /var/lib/rackwright/docker-holds "${names[*]}"
    hold_packages "${names[@]}"
  else
    install_packages "${names[@]/%/${VERSION:+-$VERSION}}" "${besides[@]}"
  fi
fi
ensure_packages jq
# The SysV script is skipped, because enabling it too would make systemd reload all units twice more.
if ! SYSTEMCTL_SKIP_SYSV=1 systemctl enable --now docker; then
  journalctl -u docker -n 15 -o cat --no-pager
  fail 'Docker does not start' 'Correct what the output below reports'
fi
