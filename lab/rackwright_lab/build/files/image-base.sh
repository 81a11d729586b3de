#!/bin/bash
# Fills /mnt with the layer that all container images share: a shell, iptables and the C library.
set -euo pipefail
mkdir -p /mnt/usr/{bin,sbin,lib,lib64} /mnt/{etc,run,tmp} /mnt/var/run
for folder in bin sbin lib lib64; do ln -s "usr/$folder" "/mnt/$folder"; done
chmod 1777 /mnt/tmp
cp /usr/bin/busybox /mnt/usr/bin/
chroot /mnt /usr/bin/busybox --install -s /usr/bin
programs=(/usr/sbin/xtables-nft-multi /usr/sbin/nft)
libraries=/usr/lib/x86_64-linux-gnu
ldd "${programs[@]}" | grep -oP '\s\K/\S+' | sort -u | sed 's|^/lib|/usr/lib|' |
  xargs cp --parents --dereference --target-directory=/mnt "${programs[@]}" $libraries/lib{m.so.6,resolv.so.2}
cp --parents --archive $libraries/xtables /mnt
for name in ip{,6}tables{,-save,-restore}; do ln -s xtables-nft-multi "/mnt/usr/sbin/$name"; done
