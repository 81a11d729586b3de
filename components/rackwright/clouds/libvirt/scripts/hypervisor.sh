#!/bin/bash
# Sets up a hypervisor if PREPARE is true. It then fails with a list of everything that is missing, or else
# makes sure that the storage pool exists and is running.
export LIBVIRT_DEFAULT_URI=qemu:///system LC_ALL=C

has_bridge() {
  if $OPEN_VSWITCH; then ovs-vsctl --timeout 10 br-exists "$BRIDGE"; else [[ -d /sys/class/net/$BRIDGE/bridge ]]; fi
}

install_libvirt() {
  local packages=(libvirt-daemon-system libvirt-clients qemu-system-x86 qemu-utils ipxe-qemu) switch=openvswitch-switch
  [[ $FAMILY == debian ]] || packages=(libvirt qemu-kvm qemu-img) switch=openvswitch
  ! $OPEN_VSWITCH || packages+=("$switch")
  ensure_packages "${packages[@]}" xorriso curl ca-certificates
  virsh version >/dev/null || systemctl enable --now libvirtd
  ! $OPEN_VSWITCH || ovs-vsctl --timeout 10 show >/dev/null || systemctl enable --now $switch
}

# Creates the bridge through a systemd unit, which runs at each boot before the guests start. A bridge that
# the site created is left alone, unless there is an uplink to add to it.
make_bridge() {
  local addresses unit=rackwright-bridge-$BRIDGE commands=("-ip link add $BRIDGE type bridge")
  ! has_bridge || [[ $UPLINK || -e /etc/systemd/system/$unit.service ]] || return 0
  ! $OPEN_VSWITCH || commands=("ovs-vsctl --may-exist add-br $BRIDGE")
  if [[ $UPLINK ]]; then
    [[ -e /sys/class/net/$UPLINK ]] || fail "it has no interface $UPLINK" 'Correct prepare.uplink'
    addresses=$(ip -o address show dev "$UPLINK" scope global)
    [[ -z $addresses ]] ||
      fail "$UPLINK has an address, which would stop working in a bridge" \
        "Name a spare interface, or make the bridge in the hypervisor's own network settings"
    if $OPEN_VSWITCH; then
      commands+=("ovs-vsctl --may-exist add-port $BRIDGE $UPLINK")
    else
      commands+=("ip link set $UPLINK master $BRIDGE")
    fi
    commands+=("ip link set $UPLINK up")
  fi
  put "/etc/systemd/system/$unit.service" "[Unit]
After=network.target openvswitch-switch.service openvswitch.service
Before=libvirtd.service virtqemud.service
[Service]
Type=oneshot
RemainAfterExit=yes
$(printf 'ExecStart=%s\n' "${commands[@]}" "ip link set $BRIDGE up")
[Install]
WantedBy=multi-user.target"
  systemctl daemon-reload
  systemctl enable "$unit"
  systemctl restart "$unit" || fail "cannot make the bridge $BRIDGE" "See journalctl -u $unit there"
}

reserve_hugepages() {
  local pages=$(((HUGEPAGES_MB + 1) / 2))
  put /etc/sysctl.d/80-rackwright-hugepages.conf "vm.nr_hugepages = $pages"
  sysctl -q -p /etc/sysctl.d/80-rackwright-hugepages.conf || true
  (($(</proc/sys/vm/nr_hugepages) >= pages)) ||
    fail "the kernel has reserved $(</proc/sys/vm/nr_hugepages) of $pages huge pages" \
      'Restart it, which reserves them before memory is fragmented, or lower prepare.hugepages_mb'
}

if $PREPARE; then
  install_libvirt
  make_bridge
  ((HUGEPAGES_MB == 0)) || reserve_hugepages
fi

missing=()
virsh version >/dev/null || missing+=('a running libvirt with qemu')
for program in qemu-img xorriso curl; do command -v $program >/dev/null || missing+=("$program"); done
if ! has_bridge; then
  if $OPEN_VSWITCH; then missing+=("the Open vSwitch bridge $BRIDGE"); else missing+=("the plain bridge $BRIDGE"); fi
fi
! $KVM || [[ -c /dev/kvm ]] || missing+=('KVM (turn virtualisation on in its firmware, or set kvm: false)')
if ((${#missing[@]})); then
  printf -v list '%s, ' "${missing[@]}"
  advice='Provide that'
  $PREPARE || advice+=', or set prepare: true'
  fail "it lacks ${list%, }" "$advice"
fi

if ! virsh pool-info "$POOL" >/dev/null; then
  folder=/var/lib/libvirt/images
  [[ $POOL == default ]] || folder+=-$POOL
  virsh pool-define-as "$POOL" dir --target "$folder"
  virsh pool-build "$POOL"
  virsh pool-autostart "$POOL"
fi
[[ $(virsh pool-info "$POOL") =~ State:\ +running ]] || virsh pool-start "$POOL"
