#!/bin/bash
# Deletes a guest and its disk. Disks that someone else has attached to it stay.

# delete_guest DOMAIN UUID
delete_guest() {
  local home=/var/lib/libvirt/rackwright pool
  export LIBVIRT_DEFAULT_URI=qemu:///system LC_ALL=C
  virsh version >/dev/null
  if virsh dominfo "$2" >/dev/null 2>&1; then
    [[ $(virsh domstate "$2") == 'shut off' ]] || virsh destroy "$2"
    virsh undefine "$2" --managed-save --snapshots-metadata
  fi
  if [[ -e $home/$2.pool ]]; then
    pool=$(<"$home/$2.pool")
    ! virsh vol-info "$1-$2" "$pool" || virsh vol-delete "$1-$2" "$pool"
  fi
  rm -f "$home/$2".*
}

if is_forced "$NODE" || is_forced "$HYPERVISOR"; then
  try_on "$HYPERVISOR" delete_guest "$DOMAIN" "$UUID" || true
else
  within 10 try_on "$HYPERVISOR" delete_guest "$DOMAIN" "$UUID" || fail "$HYPERVISOR cannot delete it" \
    "Start the hypervisor and its libvirt. To forget the guest regardless, set RACKWRIGHT_FORCE_REMOVE=$NODE"
fi
