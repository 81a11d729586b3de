#!/bin/sh
# The lab's config drive is a folder, because the machine's kernel may be unable to mount an ISO image.
case $* in
  '-t iso9660 -o ro /dev/disk/by-label/config-2 '*) exec /usr/bin/mount --bind -o ro "$5" "$6" ;;
  *) exec /usr/bin/mount "$@" ;;
esac
