#!/bin/bash
# Returns a container's address. Each is recorded as a config of the swarm, since only one can have a name.

leases() {
  get /configs '{"label": ["rackwright.container"]}' |
    jq -r '.[].Spec | "\(.Name | ltrimstr("rackwright-")) \(.Labels["rackwright.container"])"'
}
holder_of() { leases | awk -v address="$1" '$1 == address { print $2 }'; }

# Prints the addresses that containers have on this network, whoever started them.
attached() {
  get /tasks '{"runtime": ["attachment"]}' |
    jq -r --arg name "$1" '.[].NetworksAttachments[]? | select(.Network.Spec.Name == $name) | .Addresses[]? | split("/")[0]'
}

try_lease() {
  jq -n --arg owner "$1" --arg address "$2" '{Name: "rackwright-\($address)", Data: "Cg==",
    Labels: {"rackwright.container": $owner}}' | post /configs/create || true
  holder_of "$2" | grep .
}

# candidates OWNER RUN...: all addresses of the runs, from one that depends on the name alone.
candidates() {
  local run
  for run in "${@:2}"; do echo "$(as_number "${run%-*}") $(as_number "${run#*-}")"; done |
    awk -v hash="$(cksum <<<"$1")" '{ for (n = $1; n <= $2 && count < 65536; n++) all[count++] = n }
      END { for (i = 0; i < count; i++) { n = all[(hash + i) % count]
        printf "%d.%d.%d.%d\n", n / 2^24, n / 2^16 % 256, n / 256 % 256, n % 256 } }'
}

# lease OWNER NETWORK PINNED RUN...
lease() {
  local held run address holder taken
  held=$(leases | awk -v owner="$1" '$2 == owner { print $1 }')
  for address in $held; do
    for run in "${@:4}"; do
      (($(as_number "$address") < $(as_number "${run%-*}") || $(as_number "$address") > $(as_number "${run#*-}"))) ||
        { echo "$address" && return; }
    done
  done
  if (($# == 4)) && [[ ${4%-*} == "${4#*-}" ]]; then taken=; else taken=$(leases | cut -d ' ' -f 1 && attached "$2"); fi
  for address in $(candidates "$1" "${@:4}"); do
    [[ " $3 ${taken//$'\n'/ } " != *" $address "* ]] || continue
    holder=$(within 30 try_lease "$1" "$address") || fail 'the swarm does not record its address' 'Correct what the output below reports'
    [[ $holder != "$1" ]] || { echo "$address" && return; }
    [[ $taken ]] || [[ ${4%-*} != "${4#*-}" ]] || fail "$address belongs to the container ${holder#*:}" \
      "Give another address, or first take ${holder#*:} off it in an up of its own"
  done
  fail "the network $2 has no fixed address left" 'Remove containers first, or use another network'
}

need_helper
address=$(on "$HELPER" lease "$OWNER" "$NETWORK" "$PINNED" "${RUNS[@]}" | tail -n 1)
result "$address"
