#!/bin/bash
# Functions that run on the bastion and control which boot files each machine can fetch.
# An offer is the folder that is served to one address. It records the machine's id, which tells the machine
# apart from an earlier one at the same address.

# is_offered ADDRESS ID: succeeds if files are being served to this machine.
is_offered() { [[ -d /srv/rackwright-boot/nodes/$1 && $(cat "/srv/rackwright-boot/offers/$1" 2>/dev/null) == "$2" ]]; }

# revise ADDRESS IPXE_SCRIPT: replaces the iPXE script of a machine that has not joined yet. If the disk in it
# has changed, the machine no longer counts as installed.
revise() {
  local root=/srv/rackwright-boot disk='coreos\.inst\.install_dev=[^ ]*'
  [[ $(grep -o "$disk" "$root/nodes/$1/boot.ipxe") == "$(grep -o "$disk" <<<"$2")" ]] || rm -f "$root/fetched/$1"
  printf '%s\n' "$2" >"$root/nodes/$1/boot.ipxe"
}

# offer ROLE_IGNITION ADDRESS ID OWN_IGNITION IPXE_SCRIPT: starts serving a machine its files.
offer() {
  local root=/srv/rackwright-boot next
  if is_offered "$2" "$3"; then
    revise "$2" "$5"
    return
  fi
  next=$root/nodes/next-$2
  rm -rf "$next" "$root/nodes/$2" "$root/fetched/$2"
  install -d -m 750 -g rackwright-boot "$next"
  printf '%s\n' "$1" >"$next/role.ign"
  printf '%s\n' "$4" >"$next/config.ign"
  printf '%s\n' "$5" >"$next/boot.ipxe"
  chmod 644 "$next"/*
  ln -s ../../coreos "$next/coreos"
  echo "$3" >"$root/offers/$2"
  mv "$next" "$root/nodes/$2"
}

# withdraw ADDRESS ID [FORGET]: stops serving a machine. With FORGET, the server also forgets that it was
# installed, so its next network boot waits for a new offer instead of going to its disk.
withdraw() {
  local root=/srv/rackwright-boot
  [[ $(cat "$root/offers/$1" 2>/dev/null) == "$2" ]] || return 0
  rm -rf "$root/nodes/$1"
  [[ -z ${3:-} ]] || rm -f "$root/fetched/$1" "$root/offers/$1"
}
