#!/bin/bash
# guest-image.sh SUITE: makes the hosts' image boot as a guest. /mnt holds the lab's repositories.
set -euo pipefail
printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
chmod +x /usr/sbin/policy-rc.d
apt-get update
apt-get install --yes --no-install-recommends extlinux ifupdown linux-image-cloud-amd64 udev
apt-get clean
rm -rf /usr/sbin/policy-rc.d /var/lib/apt/lists/*

echo "deb http://deb.debian.org/debian $1 main" >/etc/apt/sources.list
cp /mnt/debian/key.asc /etc/apt/trusted.gpg.d/lab.asc
echo 'nameserver 198.51.100.1' >/etc/resolv.conf
# NoCloud alone, so that nothing asks a metadata address.
printf '%s\n' 'datasource_list: [NoCloud]' 'locale: false' 'apt: {preserve_sources_list: true}' \
  >/etc/cloud/cloud.cfg.d/99-lab.cfg
echo '/dev/vda / ext4 defaults 0 0' >/etc/fstab

mkdir -p /boot/extlinux
printf '%s\n' 'default linux' 'label linux' 'kernel /vmlinuz' \
  'append initrd=/initrd.img root=/dev/vda rw console=ttyS0' >/boot/extlinux/extlinux.conf
mount -t devtmpfs dev /dev
mount -t sysfs sysfs /sys
extlinux --install /boot/extlinux
