#!/bin/sh
# Runs in the installer before it partitions: picks the disk, and adds what the firmware needs to the recipe.

# The installer would go on after a command that fails, and pick a disk by itself.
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
    [ "$(cat "$about/ro" "$about/removable" | tr -d '\n')" = 00 ] || continue
    [ -z "$DISK" ] || stop "there are several disks. Set disk, to $DISK or $found for one."
    DISK=$found
  done
fi
[ -n "$DISK" ] || stop 'there is no fixed disk.'
DISK=$(readlink -f "$DISK")
about=/sys/block/${DISK##*/}
[ -e "$about" ] || stop "there is no disk $DISK."
if ! $WIPE && { ls "$about"/*/partition || blkid "$DISK"; } >/dev/null 2>&1; then
  stop "$DISK is not blank. Set wipe to overwrite it."
fi

firmware='1 1 1 free method{ biosgrub } .'
[ ! -d /sys/firmware/efi ] || firmware='538 538 538 free method{ efi } format{ } .'
printf '%s\n' "${RECIPE:-rackwright :: $firmware $PARTITIONS}" >/tmp/recipe
debconf-set partman-auto/expert_recipe_file /tmp/recipe
# Set here, so that nothing is partitioned unless this script has run.
debconf-set partman-auto/method regular
debconf-set partman-auto/disk "$DISK"
debconf-set grub-installer/bootdev "$DISK"
