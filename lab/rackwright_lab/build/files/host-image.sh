#!/bin/bash
# host-image.sh PACKAGE...: makes a cloud image of a minimal Debian tree.
set -euo pipefail
printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
chmod +x /usr/sbin/policy-rc.d
echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/lab
apt-get update
apt-get install --yes --no-install-recommends "$@"
apt-get clean

# The kernel is shared with the machine, so nothing may configure it, and timers only cost time.
systemctl mask apt-daily.timer apt-daily-upgrade.timer console-getty.service dev-hugepages.mount \
  e2scrub_all.timer e2scrub_reap.service fstrim.timer getty-static.service sys-fs-fuse-connections.mount \
  sys-kernel-debug.mount sys-kernel-tracing.mount systemd-binfmt.service systemd-journald-audit.socket \
  systemd-modules-load.service systemd-pstore.service

rm -rf /usr/sbin/policy-rc.d /etc/ssh/ssh_host_* /var/lib/apt/lists/*
: >/etc/machine-id
