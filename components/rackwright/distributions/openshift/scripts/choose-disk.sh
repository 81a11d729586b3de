#!/bin/bash
# Runs in CoreOS's live system, before the installer. The kernel's command line names the disk. If that is
# ONLY_DISK, this links that name to the machine's only fixed disk. If this fails, nothing is installed.
set -euo pipefail

stop() {
  echo "Nothing was installed: $1. Set install_disk or install_disks, run pulumi up, and boot from the network again." >&2
  exit 1
}

udevadm settle
wanted=$(tr ' ' '\n' </proc/cmdline | sed -n 's/^coreos\.inst\.install_dev=//p' | tail -n 1)
if [[ $wanted == "$ONLY_DISK" ]]; then
  listing=$(lsblk --nodeps --noheadings --paths --raw --output NAME,TYPE,RM,RO,TRAN) || stop 'its disks cannot be listed'
  mapfile -t disks < <(awk '$2 == "disk" && $3 == 0 && $4 == 0 && $5 != "usb" && $1 !~ /zram/ { print $1 }' <<<"$listing")
  ((${#disks[@]} == 1)) || stop "it has ${#disks[@]} fixed disks (${disks[*]})"
  ln -sf "${disks[0]}" "$ONLY_DISK"
fi
[[ -e $wanted ]] || stop "it has no disk $wanted"
