#!/bin/bash
# Mounts the data volumes, and unmounts those that are no longer wanted.
# NEW_IDS lists the volumes that this run has created. IS_PREPARED is true if this machine has been set up
# before, and so may already be in use.

# find_disk VOLUME_ID: sets disk. The hypervisor uses the first 20 characters of the id as the disk's serial.
find_disk() { disk=$(find /dev/disk/by-id -name "*${1:0:20}*" ! -name '*-part*' -print -quit) && [[ $disk ]]; }

# format_if_empty DISK VOLUME_ID: creates an ext4 file system, but only on a volume that holds no data.
format_if_empty() {
  local status=0 written
  blkid -p "$1" || status=$?
  ((status != 0)) || return 0
  # blkid exits with 2 when it finds nothing, and also when it cannot read the disk.
  ((status == 2)) || fail "blkid cannot tell what the volume $2 holds" "Look at $1 with wipefs"
  # Count the non-zero bytes in the first 160 MB, which includes ext4's first backup superblock.
  written=$(head -c 160M "$1" | tr -d '\0' | wc -c) ||
    fail "the volume $2 cannot be read, so it is not formatted" "Check its attachment in OpenStack, and the kernel's log"
  # An empty encrypted volume reads as random data, so a volume that this run created only has to be readable.
  ((written == 0)) || [[ " ${NEW_IDS[*]} " == *" $2 "* ]] ||
    fail "the volume $2 holds data, but no file system that can be recognised, so it is not formatted" \
      "Repair it with fsck. If its data is of no use, run mkfs.ext4 $1 there"
  mkfs.ext4 -q "$1"
}

# mount_volume DISK FOLDER: mounts the disk, and grows an ext4 file system to the size of the volume.
mount_volume() {
  local kind device
  mkdir -p "$2"
  # A volume that was detached and attached again is a new device, while the old device is still mounted.
  if mountpoint -q "$2" && ! findmnt --source "$(realpath "$1")" --mountpoint "$2"; then
    umount "$2" || fail "$2 is in use, with another disk mounted there" 'Stop what uses it'
  fi
  if ! mountpoint -q "$2"; then
    mount "$2" || fail "the volume for $2 holds something that cannot be mounted" 'Move its data away, and wipe it'
  fi
  read -r kind device < <(findmnt -no FSTYPE,SOURCE "$2")
  [[ $kind != ext4 ]] || resize2fs "$device"
}

# refuse_to_hide FOLDER: fails if mounting a volume on the folder would hide files.
refuse_to_hide() {
  local content
  [[ -d $1 ]] || return 0
  ! mountpoint -q "$1" || return 0
  content=$(find "$1" -xdev ! -type d -print -quit)
  [[ -z $content ]] || fail "a volume at $1 would hide the files that are there, such as $content" \
    'Move them away, and copy them back once the volume is mounted. Or mount it elsewhere'
}

touch /etc/fstab
wanted='' disks=()
for index in "${!MOUNTS[@]}"; do
  ! $IS_PREPARED || refuse_to_hide "${MOUNTS[index]}"
  within 120 find_disk "${VOLUME_IDS[index]}" ||
    fail "the volume ${VOLUME_IDS[index]} does not show as a disk" 'Check its attachment in OpenStack'
  format_if_empty "$disk" "${VOLUME_IDS[index]}"
  disks+=("$disk")
  wanted+="$disk ${MOUNTS[index]} auto defaults,nofail,x-rackwright 0 2"$'\n'
done

while read -r _ target _; do
  ! mountpoint -q "$target" || umount "$target" || fail "$target is in use" 'Stop what uses that volume'
done < <(grep x-rackwright /etc/fstab | grep -vxF "$wanted" | tac)
put /etc/fstab "$(sed /x-rackwright/d /etc/fstab)"$'\n'"${wanted%$'\n'}"

for index in "${!MOUNTS[@]}"; do
  mount_volume "${disks[index]}" "${MOUNTS[index]}"
done
