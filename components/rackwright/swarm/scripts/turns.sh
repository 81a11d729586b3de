#!/bin/bash
# Nodes leave and restart one at a time. The lock is a config of the swarm, since only one can have a name.

# drop_turn WHO: also one that has expired.
drop_turn() {
  local id held
  held=$(get /configs '{"label": ["rackwright.turn"]}' | jq -r --arg who "$1" \
    '.[] | select(.Spec.Labels | .["rackwright.turn"] == $who or (.["rackwright.until"] | tonumber) < now) | .ID') || return
  for id in $held; do delete "/configs/$id" || return; done
}

try_turn() {
  drop_turn "$1" && jq -n --arg who "$1" --argjson seconds "$2" '{Name: "rackwright-turn", Data: "Cg==",
    Labels: {"rackwright.turn": $who, "rackwright.until": (now + $seconds | floor | tostring)}}' | post /configs/create 2>/dev/null
}

# take_turn NODE SECONDS: it ends with end_turn, or with the step.
take_turn() {
  local deadline=$((SECONDS + 7200))
  TURN=$1
  trap end_turn EXIT
  until try_on "$HELPER" within 30 try_turn "$1" $(($2 + 300)); do
    ((SECONDS < deadline)) || fail 'other nodes have been leaving or restarting for two hours' 'Let them finish'
    need_helper "$1"
  done
}

end_turn() {
  [[ -z $TURN ]] || try_on "$HELPER" within 30 drop_turn "$TURN" || true
  TURN=
}
