#!/bin/bash
# Creates and starts a guest. The names of its files contain its UUID, so they cannot be confused with those
# of another guest.
export LIBVIRT_DEFAULT_URI=qemu:///system LC_ALL=C
home=/var/lib/libvirt/rackwright volume=$DOMAIN-$UUID

# fetch_image FILE: downloads and verifies the image, once for all guests on this hypervisor.
fetch_image() (
  local sum=sha256sum
  flock 9
  [[ ! -e $1 ]] || return 0
  say "fetching $IMAGE"
  proxied curl -fsSL --retry 3 -o "$1.new" "$IMAGE" || fail "cannot fetch $IMAGE" "Check the image's url, and the site settings"
  ((${#CHECKSUM} == 64)) || sum=sha512sum
  [[ -z $CHECKSUM || $($sum <"$1.new") == "$CHECKSUM "* ]] ||
    fail "$IMAGE does not have the checksum that is given" 'Check both against the list of its makers'
  mv "$1.new" "$1"
) 9>"$1.lock"

make_disk() {
  local image format=raw bytes
  [[ ! $(virsh pool-dumpxml "$POOL") =~ \<pool\ type=.(dir|fs|netfs) ]] || format=qcow2
  if [[ $IMAGE ]]; then
    image=$home/image-$(sha256sum <<<"$IMAGE $CHECKSUM" | cut -c 1-16)
    fetch_image "$image"
    bytes=$(qemu-img info "$image" | sed -n 's/^virtual size:.*(\([0-9]*\) bytes)/\1/p')
    ((bytes <= DISK_GB << 30)) || fail "the image is larger than the disk of $DOMAIN" 'Raise disk_gb in its size'
  fi
  # Delete the volume that a failed attempt may have left.
  ! virsh vol-info "$volume" "$POOL" || virsh vol-delete "$volume" "$POOL"
  echo "$POOL" >"$home/$UUID.pool"
  virsh vol-create-as "$POOL" "$volume" "${DISK_GB}G" --format $format
  disk=$(virsh vol-path "$volume" "$POOL")
  [[ -z $IMAGE ]] || qemu-img convert -n -O $format "$image" "$disk"
  virsh attach-disk "$UUID" "$disk" vda --config --subdriver $format
}

make_seed() (
  umask 077
  printf '%s\n' "$USER_DATA" >user-data
  printf '%s\n' "$NETWORK_CONFIG" >network-config
  echo "instance-id: $UUID" >meta-data
  rm -f "$home/$UUID.iso"
  xorriso -as mkisofs -quiet -V cidata -J -r -o "$home/$UUID.iso" user-data meta-data network-config
  # Attach the seed as a disk, because the kernels of cloud images have no CD-ROM driver.
  virsh attach-disk "$UUID" "$home/$UUID.iso" vdb --config --subdriver raw --mode readonly
)

present=''
guests=$(virsh list --all --name)
! grep -qxF "$DOMAIN" <<<"$guests" || present=$(virsh domuuid "$DOMAIN")
[[ -z $present || $present == "$UUID" ]] ||
  fail "it has another guest named $DOMAIN" 'Rename the node. If that guest is of no use, remove it with virsh'
mkdir -p $home
if [[ ! -e $home/$UUID.started ]]; then
  [[ -z $present || $(virsh domstate "$UUID") == 'shut off' ]] || virsh destroy "$UUID"
  printf '%s\n' "$XML" >domain.xml
  virsh define --validate domain.xml || fail "libvirt refuses the domain $DOMAIN" 'See its reason below'
  free=$(awk '/^HugePages_Free:/ { n = $2 } /^Hugepagesize:/ { kb = $2 } END { printf "%d", n * kb / 1024 }' /proc/meminfo)
  ((HUGEPAGES_MB <= free)) || fail "$DOMAIN needs $HUGEPAGES_MB MB of huge pages, and $free MB are free" \
    'Reserve more, with prepare.hugepages_mb or vm.nr_hugepages'
  make_disk
  [[ -z $USER_DATA ]] || make_seed
  virsh start "$UUID" || fail "$DOMAIN does not start" "See libvirt's reason below"
  touch "$home/$UUID.started"
fi
virsh autostart "$UUID"
