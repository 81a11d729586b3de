#!/bin/bash
# install_salt PACKAGE: from the Salt Project's repository, held to one major version.
install_salt() {
  local present key=$REPOSITORY/api/security/keypair/SaltProjectKey/public
  # A master and its own minion may be at this together.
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
