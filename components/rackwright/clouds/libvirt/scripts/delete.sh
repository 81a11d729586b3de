#!/bin/bash
# Deletes a guest and its disk. Disks that someone else has attached to it stay.

# delete_guest DOMAIN UUID
delete_guest() {
  local home=/var/lib/libvirt/rackwright pool guests pools volumes
  export LIBVIRT_DEFAULT_URI=qemu:///system LC_ALL=C
  # Only a successful listing proves that something is gone. A query for one object can fail in other ways.
  guests=$(virsh list --all --uuid)
  if [[ $guests == *"$2"* ]]; then
    [[ $(virsh domstate "$2") == 'shut off' ]] || virsh destroy "$2"
    virsh undefine "$2" --managed-save --snapshots-metadata
  fi
  if [[ -e $home/$2.pool ]]; then
    pool=$(cat "$home/$2.pool")
    pools=$(virsh pool-list --all --name | sed 's/ *$//')
    if grep -qxF "$pool" <<<"$pools"; then
      volumes=$(virsh vol-list "$pool")
      [[ $volumes != *"$1-$2"* ]] || virsh vol-delete "$1-$2" "$pool"
    fi
  fi
  rm -f "$home/$2".*
}

if is_forced "$NODE" unreachable || is_forced "$HYPERVISOR"; then
  try_on "$HYPERVISOR" delete_guest "$DOMAIN" "$UUID" || remains "The guest $DOMAIN and its disk may still be on $HYPERVISOR."
else
  within 10 try_on "$HYPERVISOR" delete_guest "$DOMAIN" "$UUID" || fail "$HYPERVISOR cannot delete it" \
    "Start the hypervisor, its libvirt and its storage pool. To forget the guest regardless, set RACKWRIGHT_FORCE_REMOVE=$NODE"
fi
