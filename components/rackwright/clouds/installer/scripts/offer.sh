#!/bin/bash
# Makes one machine known. FILES holds names and texts in turn.
root=/srv/rackwright-netboot
exec 9>/run/rackwright-netboot.lock
flock 9
for ((index = 0; index < ${#FILES[@]}; index += 2)); do
  put "$root/files/$MAC/${FILES[index]}" "${FILES[index + 1]}"
done
# A machine that has been renamed still has its old entry.
grep -lr -e "^${MAC//-/:}," -e ",$ADDRESS$" $root/hosts | xargs -r rm || true
put "$root/hosts/$MACHINE" "${MAC//-/:},$ADDRESS"
systemctl reload rackwright-netboot-dhcp
