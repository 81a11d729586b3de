#!/bin/bash
# Brings a group's running nodes in line with the version and the settings. A node that fails stops the rest.

# refuse_jump VERSION: a preview knows what earlier runs have asked for, but not all that they have reached.
refuse_jump() {
  local live from to
  live=$(cluster_version)
  IFS=. read -ra from <<<"$live"
  IFS=. read -ra to <<<"$1"
  ((to[1] == from[1] + 1 || (to[1] == from[1] && to[2] >= from[2]))) ||
    fail "the cluster runs $live, and cannot go to $1" "Set version to $live, or to one of the next minor release"
  echo "$live"
}

# Without a backup setting, it stays on that node.
save_before_upgrade() {
  if [[ $1 ]]; then "/usr/local/sbin/$1" now before-upgrade; else
    rm -rf /var/backups/rackwright.new && install -d -m 700 /var/backups/rackwright.new
    collect /var/backups/rackwright.new
    rm -rf /var/backups/rackwright && mv /var/backups/rackwright{.new,}
  fi
}

lease_time() { kube -n kube-node-lease get lease "$1" -o 'jsonpath={.spec.renewTime}'; }
is_back() { local now && now=$(lease_time "$1") && [[ $now != "$2" ]] && { ! $3 || is_ready "$1"; }; }
# put_in_service NODE AWAIT_READY SECONDS: only a new heartbeat shows that its status is not an old one.
put_in_service() {
  within "$3" is_back "$1" "$(lease_time "$1")" "$2" || fail "$1 does not become ready" 'See journalctl -u kubelet there'
  within 60 bring_up "$1"
}

# vacate NODE GROUP DECLARED LIMIT SECONDS DRAINS: one that an earlier attempt has broken is down already.
vacate() {
  is_alive "$1" || return 0
  take_down "$2" "$1" "$3" "$4" "$5"
  ! $6 || drain "$1" "$5"
}

needs() { [[ " $TODO " == *" $1 "* ]]; }
there() { on "$NODE" with_library "$LIBRARY" "$@"; }

change_control_plane() {
  if needs cluster || needs proxy || needs kubelet; then on "$NODE" write_config "$NODE" "$DOCUMENTS"; fi
  ! needs cluster || on "$NODE" apply_cluster "$READY_TIMEOUT"
  ! needs kubelet || on "$NODE" phase upload-config kubelet
  ! needs proxy || on "$NODE" apply_proxy "$READY_TIMEOUT"
  ! needs certificates || on "$NODE" renew_certificates "$READY_TIMEOUT"
}

converge() {
  local NODE=$1 TODO drains=false
  TODO=$(on "$NODE" behind "$WANTED" "$BASELINE" | tail -n 1)
  [[ $TODO ]] || return 0
  say "updating $NODE: $TODO"
  if needs version || needs updates || needs kubelet; then drains=true; fi
  # An only control node that was left broken must be mended without the API.
  if ! is_forced "$NODE" && { ! try_on "$NODE" has_begun || find_helper "$NODE"; }; then
    need_helper "$NODE"
    on "$HELPER" vacate "$NODE" "$GROUP" "${NODES[*]}" "$LIMIT" "$DRAIN_TIMEOUT" $drains
  fi
  on "$NODE" note_applied "${TODO// /=begun }"
  ! needs version || there upgrade_kubeadm "$REPOSITORY" "$VERSION" "$IS_CONTROL" "$IGNORED"
  ! $IS_CONTROL || change_control_plane
  ! needs kubelet || on "$NODE" apply_kubelet "$FLAGS"
  ! needs version || there install_kubernetes "$REPOSITORY" "$VERSION" kubelet kubectl
  if needs updates; then
    there update_system
    reboot_host "$NODE" "$READY_TIMEOUT"
  elif $drains; then on "$NODE" restart_kubelet; fi
  on "$NODE" await_kubelet "$READY_TIMEOUT"
  ! $IS_CONTROL || on "$NODE" await_control_plane "$READY_TIMEOUT"
  need_helper "$NODE"
  on "$HELPER" put_in_service "$NODE" "$AWAIT_READY" "$READY_TIMEOUT"
  on "$NODE" note_applied "$WANTED"
}

((${#NODES[@]})) && ! $IS_UNCHANGED || exit 0
if $IS_CONTROL && find_helper; then
  live=$(on "$HELPER" refuse_jump "$VERSION" | tail -n 1)
  if [[ $live != "$VERSION" ]] && ! try_on "${NODES[0]}" has_begun; then
    say "taking a snapshot before the upgrade from $live"
    on "$HELPER" save_before_upgrade "$BACKUP"
  fi
fi
in_lanes "$LIMIT" converge "${NODES[@]}"
