#!/bin/bash
# chroot.sh ROOT SHARED ARGUMENT...: runs the script on standard input inside ROOT.
set -euo pipefail
root=$1 shared=$2
shift 2
mount -t proc proc "$root/proc"
mount --bind "$shared" "$root/mnt"
for file in /etc/resolv.conf /etc/hosts; do
  touch "$root$file"
  mount --bind -o ro "$file" "$root$file"
done
exec chroot "$root" env -i PATH=/usr/sbin:/usr/bin HOME=/root LC_ALL=C DEBIAN_FRONTEND=noninteractive \
  http_proxy="${http_proxy:-}" bash -c "$(cat)" script "$@"
