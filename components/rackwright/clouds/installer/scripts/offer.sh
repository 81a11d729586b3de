#!/bin/bash
# Adds one machine's DHCP entry and boot files to the bastion. FILES alternates file names and contents.
root=/srv/rackwright-netboot
exec 9>/run/rackwright-netboot.lock
flock 9
for ((index = 0; index < ${#FILES[@]}; index += 2)); do
  put "$root/files/$MAC/${FILES[index]}" "${FILES[index + 1]}"
done
# Remove any entry with this MAC or address, such as the old entry of a machine that has been renamed.
grep -lr -e "^${MAC//-/:}," -e ",$ADDRESS$" $root/hosts | xargs -r rm || true
put "$root/hosts/$MACHINE" "${MAC//-/:},$ADDRESS"
systemctl reload rackwright-netboot-dhcp
