#!/bin/sh
# Runs in the Debian installer before partitioning. It chooses the disk, checks that it may be overwritten,
# and adds the boot partition that the firmware needs to the recipe.

# stop REASON: shows the reason and waits forever. If this script only failed, the installer would continue
# and choose a disk by itself.
stop() {
  for screen in /dev/console /dev/tty0; do printf '\r\nNothing was installed: %s\r\n' "$1" >$screen; done
  logger -t rackwright "$1"
  while sleep 60; do :; done
  exit 1
}

if [ -z "$DISK" ]; then
  for found in $(list-devices disk); do
    about=/sys/block/${found##*/}
    case $(readlink -f "$about") in */usb*) continue ;; esac
    case $(cat "$about/ro" "$about/removable" | tr -d '\n') in
      00) ;;
      01 | 10 | 11) continue ;;
      *) stop "it is not known whether $found is a fixed disk. Set disk." ;;
    esac
    [ -z "$DISK" ] || stop "there are several disks. Set disk, to $DISK or $found for one."
    DISK=$found
  done
fi
[ -n "$DISK" ] || stop 'there is no fixed disk.'
DISK=$(readlink -f "$DISK")
about=/sys/block/${DISK##*/}
[ -e "$about" ] || stop "there is no disk $DISK."
if ! $WIPE; then
  ! ls "$about"/*/partition >/dev/null 2>&1 || stop "$DISK is not blank. Set wipe to overwrite it."
  # blkid exits with 2 both if it finds nothing and if it cannot read, so test reading first.
  dd if="$DISK" of=/dev/null bs=1024 count=4096 2>/dev/null || stop "$DISK cannot be read, so it may not be blank."
  blkid -p "$DISK" >/dev/null 2>&1
  case $? in
    2) ;;
    0 | 8) stop "$DISK is not blank. Set wipe to overwrite it." ;;
    *) stop "blkid cannot tell whether $DISK is blank. Set wipe to overwrite it." ;;
  esac
fi

firmware='1 1 1 free method{ biosgrub } .'
[ ! -d /sys/firmware/efi ] || firmware='538 538 538 free method{ efi } format{ } .'
printf '%s\n' "${RECIPE:-rackwright :: $firmware $PARTITIONS}" >/tmp/recipe
debconf-set partman-auto/expert_recipe_file /tmp/recipe
# These answers are not in the preseed file, so that nothing is partitioned unless this script has run.
debconf-set partman-auto/method regular
debconf-set partman-auto/disk "$DISK"
debconf-set grub-installer/bootdev "$DISK"
