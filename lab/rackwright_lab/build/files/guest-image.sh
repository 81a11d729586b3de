#!/bin/bash
# guest-image.sh SUITE: makes the hosts' image boot as a guest. /mnt holds the key of the lab's repositories.
set -euo pipefail
printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
chmod +x /usr/sbin/policy-rc.d
apt-get update
apt-get install --yes --no-install-recommends cloud-guest-utils fdisk grub-pc-bin ifupdown linux-image-cloud-amd64 udev
apt-get clean
rm -rf /usr/sbin/policy-rc.d /var/lib/apt/lists/*

echo "deb http://deb.debian.org/debian $1 main" >/etc/apt/sources.list
cp /mnt/public.asc /etc/apt/trusted.gpg.d/lab.asc
umount /etc/resolv.conf
echo 'nameserver 198.51.100.1' >/etc/resolv.conf
# NoCloud alone, so that nothing asks a metadata address.
printf '%s\n' 'datasource_list: [NoCloud]' 'locale: false' 'apt: {preserve_sources_list: true}' \
  >/etc/cloud/cloud.cfg.d/99-lab.cfg
echo '/dev/vda1 / ext4 defaults 0 0' >/etc/fstab

mkdir -p /boot/grub
printf '%s\n' 'linux /vmlinuz root=/dev/vda1 rw console=ttyS0 net.ifnames=0' 'initrd /initrd.img' boot >/boot/grub/grub.cfg

# The megabyte before the file system: GRUB, and a partition table.
grub-mkimage -O i386-pc -p '(hd0,msdos1)/boot/grub' biosdisk part_msdos ext2 linux normal -o /core
cat /usr/lib/grub/i386-pc/boot.img /core >/head
dd if=/dev/zero of=/head bs=1 seek=440 count=72 conv=notrunc
truncate --size 1501M /head
echo 'start=2048, bootable' | sfdisk --wipe never /head
truncate --size 1M /head
