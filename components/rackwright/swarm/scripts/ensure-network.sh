#!/bin/bash
# Makes a network. Docker cannot change one, so one that differs is made anew, if nothing uses it.

# Of a network, or of the request for one.
facts() {
  jq -c '["name=\(.Name)", "mtu=\(.Options["com.docker.network.driver.mtu"] // 1500)", "attachable=\(.Attachable == true)",
    "encrypted=\(.Options.encrypted != null)", (.IPAM.Config // [] | select(length > 0) | "subnets=\(length)"),
    (.IPAM.Config[]? | "subnet=\(.Subnet)", "gateway=\(.Gateway)", "ip_range=\(.IPRange // "" | select(. != "") // "none")")]'
}

# refuse_overlap REQUEST OWN_ID
refuse_overlap() {
  local name other subnet others
  others=$(swarm_networks | jq -r --arg id "$2" '.[] | select(.Id != $id) | "\(.Name) \(.IPAM.Config[]?.Subnet | select(contains(".")))"')
  for subnet in $(jq -r '.IPAM.Config[].Subnet' <<<"$1"); do
    while read -r name other; do
      if [[ $name ]] && { lies_in "${subnet%/*}" "$other" || lies_in "${other%/*}" "$subnet"; }; then
        fail "$subnet overlaps $other of the network $name" "Use another range, or remove $name first"
      fi
    done <<<"$others"
  done
}

is_allocated() { network_named "$1" | jq -es '.[0] | .Driver == "overlay" and (.IPAM.Config | length > 0)' >/dev/null; }
# The name of one that was removed stays taken for a moment.
is_made() { [[ $(network_named "$1") ]] || post /networks/create <<<"$2"; }
has_ingress() { swarm_networks | jq -e 'any(.Ingress)' >/dev/null; }

# ensure_network NAME REQUEST GIVEN IS_OURS
ensure_network() {
  local present wanted=$3 lacking='' is_ingress
  is_ingress=$(jq '.Ingress == true' <<<"$2")
  present=$(network_named "$1")
  [[ -z $present || $(jq '.Ingress == true' <<<"$present") == "$is_ingress" ]] ||
    fail "the swarm has another kind of network named $1" 'Use another name'
  if $is_ingress; then
    # A new swarm makes its first one in the background.
    ! $4 || within 5 has_ingress || true
    present=$(swarm_networks | jq -c '.[] | select(.Ingress)')
  fi
  if [[ $present ]]; then
    if { $is_ingress && $4; } || jq -e '.Labels["rackwright.managed"]' <<<"$present" >/dev/null; then wanted=$(facts <<<"$2"); fi
    lacking=$(facts <<<"$present" | jq -r --argjson wanted "$wanted" '$wanted - . | join(" ")')
    [[ $lacking ]] || return 0
  fi
  refuse_overlap "$2" "$(jq -r .Id <<<"$present")"
  [[ -z $present ]] || remove_network "$present" "must be made anew to get $lacking" \
    'Put the settings back, or take those off the network first'
  within 60 is_made "$1" "$2" || fail "Docker does not make the network $1" 'Correct what the output below reports'
  within 60 is_allocated "$1" || fail "the swarm gives the network $1 no addresses" 'See journalctl -u docker on the leading manager'
}

need_helper
on "$HELPER" ensure_network "$NAME" "$REQUEST" "$GIVEN" "$IS_OURS"
