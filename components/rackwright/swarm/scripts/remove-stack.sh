#!/bin/bash
# Removes a stack's services, networks, configs and secrets. Its volumes stay.

# Networks stay in use until the tasks have stopped.
is_removed() {
  local kind left
  docker stack rm "$1" >&2 || true
  for kind in services tasks networks configs secrets; do
    left=$(get /$kind "{\"label\": [\"com.docker.stack.namespace=$1\"]}" | jq 'map(select(.Status.State // "running" | . == "running")) | length') || return
    ((left == 0)) || return
  done
}

helper_to_remove "$NAME"
on "$HELPER" within 120 is_removed "$STACK" || fail 'Docker does not remove the stack' 'Correct what the output below reports'
