#!/bin/bash
# Drains a worker and takes it out of the cluster. The node itself is not needed.

kubelet_answers() { :; }
is_alive() { is_ready "$1" && kube get --raw "/api/v1/nodes/$1/proxy/healthz" --request-timeout 10s >/dev/null; }
forced() { is_forced "$NODE" || is_forced "$FULL_NAME"; }

vacate() {
  local name declared='' limit
  for name in $(handed "$GROUP.nodes"); do declared+=" $name.$DOMAIN"; done
  limit=$(handed "$GROUP.limit")
  if [[ "$declared " == *" $FULL_NAME "* ]]; then take_down "$GROUP" "$FULL_NAME" "$declared" "${limit:-1}" "$TIMEOUT"; else
    take_down "$GROUP" "$FULL_NAME" '' "${limit:-1}" 7200
  fi
  drain "$FULL_NAME" "$TIMEOUT"
}

try_on "$BASTION" withdraw "$ADDRESS" "$ID" forget || true
if forced; then find_helper || exit 0; else
  within 60 find_helper || fail "the cluster's API does not answer" \
    "Start the control nodes. To delete the machine regardless, set RACKWRIGHT_FORCE_REMOVE=$NODE"
fi
present=$(node_field "$FULL_NAME" '{.metadata.name}:{.metadata.labels.rackwright/machine}')
# A successor has the name by now.
[[ -z $present || $present == "$FULL_NAME:" || $present == "$FULL_NAME:$MACHINE" ]] || exit 0
say "removing $NODE"
if ! forced && is_alive "$FULL_NAME"; then vacate; fi
admit "$FULL_NAME"
within 60 kube delete node --ignore-not-found "$FULL_NAME"
