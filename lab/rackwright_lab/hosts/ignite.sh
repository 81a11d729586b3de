#!/bin/bash
# Makes a host as much like Flatcar or CoreOS as steps can tell, and at its first boot runs the real Ignition.
# The platform metal has no source of its own for a config, so nothing asks a metadata address.
set -euo pipefail
if [[ ! -e /var/lib/ignited ]]; then
  rm -f /usr/bin/cloud-init /etc/os-release
  touch /etc/cloud/cloud-init.disabled
  printf '%s\n' ID=flatcar ID_LIKE=coreos 'PRETTY_NAME="A stand-in for Flatcar"' >/etc/os-release
  id core || useradd --create-home --shell /bin/bash --password '*' core
  echo 'core ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/core
  echo 'AuthorizedKeysFile .ssh/authorized_keys .ssh/authorized_keys.d/ignition' >/etc/ssh/sshd_config.d/core.conf
  # This build labels what it writes for SELinux, which the lab does not have.
  mkdir -p /etc/selinux && echo SELINUXTYPE=none >/etc/selinux/config
  ln -sf /usr/bin/true /usr/sbin/setfiles
  for stage in fetch files; do
    /usr/local/sbin/ignition -platform metal -root / -stage $stage -log-to-stdout -config-cache /var/lib/ignition.json -state-file /var/lib/ignition.state
  done
  sed -n 's/^enable //p' /etc/systemd/system-preset/20-ignition.preset 2>/dev/null | xargs -r systemctl --root=/ enable || true
  ssh-keygen -A
  touch /var/lib/ignited
fi
mount --bind -o ro /usr /usr
