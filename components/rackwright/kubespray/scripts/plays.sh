#!/bin/bash
# Running playbooks, one at a time in a cluster. seen/NODE holds what a node that answers has said of itself:
# its name in the inventory, its address, its system, and the states of variables and marks that it has reached.
declared=$(handed "$CONTROL_PLANE.nodes")
[[ -z $declared ]] || read -ra CONTROL <<<"$declared"
current=$(handed "$CONTROL_PLANE.job")
! $IS_STORED || JOB=${current:-$JOB}
printf '%s' "$JOB" >job.json
printf '%s' "${MARKS:-"{}"}" >marks.json
mkdir seen

helper() { (cd "$RW_PROJECT" && sh -c "$LOCATE" rackwright_ansible "$RW_WORK" "$@"); }
take_turn() { exec 8>"${TMPDIR:-/tmp}/rackwright-$UID-$HANDOVER-$CONTROL_PLANE.lock" && helper lock; }

describe() { echo "$(</var/lib/rackwright/kubespray-host) $(cat /var/lib/rackwright/kubespray 2>/dev/null || true)"; }
note() { echo "$*" >/var/lib/rackwright/kubespray; }

# survey on|try_on NODE...
survey() {
  local node said
  for node in "${@:2}"; do
    if said=$("$1" "$node" describe | tail -n 1); then echo "$said" >"seen/$node"; else [[ $1 == try_on ]] || exit 1; fi
  done
}
answers() { [[ -e seen/$1 ]]; }
state_of() { awk '{ print $4 }' "seen/$1"; }
is_member() { answers "$1" && [[ $(state_of "$1") ]]; }

# members [EXCEPT]: prints the control nodes that answer and have joined. Kubespray works through the first.
members() {
  local node
  for node in "${CONTROL[@]}"; do [[ $node == "${1:-}" ]] || ! is_member "$node" || printf '%s ' "$node"; done
}

# play PLAYBOOK CONTROL_NODES WORKERS LIMIT [OPTION...]
play() {
  local line
  say "running $1 on ${4% }"
  helper play "$1" --control "$2" --workers "$3" --limit "$4" "${@:5}" 8>&- | while IFS= read -r line; do say "$line"; done
}

# remove NODE IS_CONTROL IS_GRACEFUL
remove() {
  local others options=(--remove "$1")
  others=$(members "$1")
  $3 || options+=(--ungraceful)
  if $2; then play remove-node.yml "$others $1" '' "$others $1" "${options[@]}"; else
    play remove-node.yml "$others" "$1" "$others $1" "${options[@]}"
  fi
}
