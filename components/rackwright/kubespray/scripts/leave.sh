#!/bin/bash
# Takes a node out of the cluster. The node itself is not needed.
unnote() { rm -f /var/lib/rackwright/kubespray; }

successor=$(handed "${IDENTITY%% *}.machine")
[[ -z $successor || $successor == "$MACHINE" ]] || exit 0
take_turn
survey try_on "${CONTROL[@]}" "$NODE"
others=$(members "$NODE") staying=0 silent=''
for node in "${CONTROL[@]}"; do
  [[ $node != "$NODE" ]] || continue
  staying=$((staying + 1))
  answers "$node" || silent+=" $node"
done
if ! is_forced "$NODE" && [[ $silent ]] && { [[ -z $others ]] || { $IS_CONTROL && answers "$NODE" && ((2 * $(wc -w <<<"$silent") >= staying)); }; }; then
  fail "the cluster cannot let it go while these control nodes do not answer:$silent" \
    "Start them. To delete the machine regardless, set RACKWRIGHT_FORCE_REMOVE=$NODE"
fi
[[ $others ]] || exit 0
graceful=false
! answers "$NODE" || is_forced "$NODE" || graceful=true
echo "$IDENTITY" >"seen/$NODE"
say "removing $NODE"
remove "$NODE" "$IS_CONTROL" $graceful
try_on "$NODE" unnote || true
