#!/bin/bash
# install_salt PACKAGE: installs a package from the Salt Project's repository, pinned to the major version
# VERSION. It sets CHANGED to true if it had to install it.
install_salt() {
  local present key=$REPOSITORY/api/security/keypair/SaltProjectKey/public
  # The steps of a master and of its own minion may run this at the same time.
  exec 9>/run/rackwright-salt-install.lock
  flock 9
  ensure_packages curl ca-certificates openssl python3
  if [[ $FAMILY == debian ]]; then
    # apt refuses a repository that is listed with two keys.
    grep -rqsF --exclude='rackwright-*' --include='*.list' --include='*.sources' \
      "$REPOSITORY/saltproject-deb" /etc/apt ||
      apt_source salt "$key" "$REPOSITORY/saltproject-deb stable main"
    put /etc/apt/preferences.d/00-rackwright-salt "Package: salt-*"$'\n'"Pin: version $VERSION.*"$'\nPin-Priority: 1001'
    present=$(dpkg-query -W -f '${db:Status-Status}-${Version}' "$1" 2>/dev/null || true)
    [[ $present == installed-$VERSION.* ]] || install_packages "$1=$VERSION.*" "salt-common=$VERSION.*"
  else
    rpm_source salt "$key" "$REPOSITORY/saltproject-rpm/" "includepkgs=salt*-$VERSION.*"
    present=$(rpm -q --qf 'installed-%{VERSION}' "$1" || true)
    [[ $present == installed-$VERSION.* ]] || install_packages --allowerasing "$1-$VERSION.*"
  fi
  [[ $present == installed-$VERSION.* ]] || export CHANGED=true
  exec 9>&-
}
