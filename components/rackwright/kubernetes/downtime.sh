#!/bin/bash
# Taking a node out of service, within its group's limit. The live cluster decides.

# A node counts as ready for most of a minute after it has died.
kubelet_answers() { listens "$1" 10250; }
is_alive() { is_ready "$1" && kubelet_answers "$(node_field "$1" '{.status.addresses[?(@.type=="InternalIP")].address}')"; }

# unavailable GROUP NODE DECLARED: prints the others that we have taken down, and the DECLARED that do not work.
unavailable() {
  local name address ready cordoned ours labels seen=' '
  local nodes fields='{.metadata.name}|{.status.addresses[?(@.type=="InternalIP")].address}|'
  fields+='{.status.conditions[?(@.type=="Ready")].status}|{.spec.unschedulable}|{.metadata.annotations.rackwright/down}'
  nodes=$(kube get nodes -l "rackwright/pool=$1" -o "jsonpath={range .items[*]}$fields{\"\n\"}{end}") || return
  labels=$(node_field "$2" '{.metadata.labels}')
  while IFS='|' read -r name address ready cordoned ours; do
    seen+="$name "
    if [[ $name == "$2" ]]; then
      continue
    elif [[ $cordoned && $ours ]]; then
      echo "$name"
    elif [[ " $3 " == *" $name "* ]]; then
      [[ $ready == True ]] && kubelet_answers "$address" &&
        { [[ $labels != *node-role.kubernetes.io/control-plane* ]] || API_ADDRESS=$address serves_api; } || echo "$name"
    fi
  done <<<"$nodes"
  for name in $3; do [[ $seen == *" $name "* || $name == "$2" ]] || echo "$name"; done
}

# The lock is a ConfigMap, since only one can have a name. It is held while nodes are counted.
lock() {
  local until
  kube -n kube-system create configmap "rackwright-lock-$1" --from-literal "until=$(($(date +%s) + 120))" >/dev/null 2>&1 && return
  until=$(kube -n kube-system get configmap "rackwright-lock-$1" --ignore-not-found -o 'jsonpath={.data.until}')
  [[ -z $until ]] || ((until > $(date +%s))) || unlock "$1"
  return 1
}
unlock() { kube -n kube-system delete configmap "rackwright-lock-$1" --ignore-not-found >/dev/null; }

# try_take_down GROUP NODE DECLARED LIMIT: sets DOWN. The annotation remembers whether someone else had cordoned it.
try_take_down() {
  local status=1 state
  within 150 lock "$1" || return
  if DOWN=$(unavailable "$@" | xargs) && (($(wc -w <<<"$DOWN") < $4)); then
    state=$(node_field "$2" '{.spec.unschedulable}:{.metadata.annotations.rackwright/down}')
    [[ $state == true:?* ]] || kube annotate --overwrite node "$2" "rackwright/down=$([[ $state == true: ]] && echo cordoned || echo open)"
    kube cordon "$2" && status=0
  fi
  unlock "$1"
  ((status == 0)) || sleep 1
  return $status
}

# take_down GROUP NODE DECLARED LIMIT SECONDS
take_down() {
  within "$5" try_take_down "$@" >&2 || fail "$2 stays in service, since $4 of $1 may be unavailable, and these are: ${DOWN:-unknown}" \
    "Repair those first; rackwright status says how. To go on regardless, set RACKWRIGHT_FORCE_REMOVE=$2"
}

bring_up() {
  local was
  was=$(node_field "$1" '{.metadata.annotations.rackwright/down}') || return
  [[ $was ]] || return 0
  [[ $was == cordoned ]] || kube uncordon "$1" || return
  kube annotate node "$1" rackwright/down-
}

# drain NODE SECONDS
drain() {
  local blocking
  kube drain "$1" --ignore-daemonsets --delete-emptydir-data --force --skip-wait-for-delete-timeout 30 \
    --timeout "$2s" >&2 && return
  blocking=$(kube get pods --all-namespaces --field-selector "spec.nodeName=$1" --no-headers \
    -o custom-columns=SPACE:.metadata.namespace,NAME:.metadata.name,OWNER:.metadata.ownerReferences[0].kind |
    awk '$3 != "DaemonSet" && $3 != "Node" { printf " %s/%s", $1, $2 }')
  bring_up "$1"
  fail "these pods have not left after $2 seconds:$blocking" \
    "Make room for them, or loosen their disruption budget. To go on regardless, set RACKWRIGHT_FORCE_REMOVE=$1"
}
