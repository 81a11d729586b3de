#!/bin/bash
# Mounts the data volumes, and unmounts those that are no longer wanted.

# The hypervisor shows the first 20 characters of a volume's id as its serial.
find_disk() { disk=$(find /dev/disk/by-id -name "*${1:0:20}*" ! -name '*-part*' -print -quit) && [[ $disk ]]; }

touch /etc/fstab
wanted=
for index in "${!MOUNTS[@]}"; do
  within 120 find_disk "${VOLUME_IDS[index]}" ||
    fail "the volume ${VOLUME_IDS[index]} does not show as a disk" 'Check its attachment in OpenStack'
  # blkid exits with 2 when it finds neither a file system nor a partition table.
  blkid -p "$disk" || { (($? == 2)) && mkfs.ext4 -q "$disk"; }
  wanted+="$disk ${MOUNTS[index]} auto defaults,nofail,x-rackwright 0 2"$'\n'
done

while read -r _ target _; do
  ! mountpoint -q "$target" || umount "$target" || fail "$target is in use" 'Stop what uses that volume'
done < <(grep x-rackwright /etc/fstab | grep -vxF "$wanted" | tac)
put /etc/fstab "$(sed /x-rackwright/d /etc/fstab)"$'\n'"${wanted%$'\n'}"

for target in "${MOUNTS[@]}"; do
  mkdir -p "$target"
  mountpoint -q "$target" || mount "$target" ||
    fail "the volume for $target holds something that cannot be mounted" 'Move its data away, and wipe it'
  read -r kind disk < <(findmnt -no FSTYPE,SOURCE "$target")
  [[ $kind != ext4 ]] || resize2fs "$disk"
done
