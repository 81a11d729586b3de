#!/bin/bash
# Mounts the data volumes, and unmounts those that are no longer wanted.
# NEW_IDS are the volumes that this run has made. IS_PREPARED is true if this machine may be in use already.

# The hypervisor shows the first 20 characters of a volume's id as its serial.
find_disk() { disk=$(find /dev/disk/by-id -name "*${1:0:20}*" ! -name '*-part*' -print -quit) && [[ $disk ]]; }

# format_if_empty DISK VOLUME_ID
format_if_empty() {
  local status=0 written
  blkid -p "$1" || status=$?
  ((status != 0)) || return 0
  # blkid exits with 2 when it finds nothing, and also when it cannot read the disk.
  ((status == 2)) || fail "blkid cannot tell what the volume $2 holds" "Look at $1 with wipefs"
  # This reaches past ext4's first spare superblock.
  written=$(head -c 160M "$1" | tr -d '\0' | wc -c) ||
    fail "the volume $2 cannot be read, so it is not formatted" "Check its attachment in OpenStack, and the kernel's log"
  # An encrypted volume reads as noise from the start, so of a new one it is enough that it can be read.
  ((written == 0)) || [[ " ${NEW_IDS[*]} " == *" $2 "* ]] ||
    fail "the volume $2 holds data, but no file system that can be recognised, so it is not formatted" \
      "Repair it with fsck. If its data is of no use, run mkfs.ext4 $1 there"
  mkfs.ext4 -q "$1"
}

# mount_volume DISK FOLDER
mount_volume() {
  local kind device
  mkdir -p "$2"
  # A volume that was detached and attached again is another device than the one that is still mounted.
  if mountpoint -q "$2" && ! findmnt --source "$(realpath "$1")" --mountpoint "$2"; then
    umount "$2" || fail "$2 is in use, with another disk mounted there" 'Stop what uses it'
  fi
  if ! mountpoint -q "$2"; then
    mount "$2" || fail "the volume for $2 holds something that cannot be mounted" 'Move its data away, and wipe it'
  fi
  read -r kind device < <(findmnt -no FSTYPE,SOURCE "$2")
  [[ $kind != ext4 ]] || resize2fs "$device"
}

# refuse_to_hide FOLDER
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
