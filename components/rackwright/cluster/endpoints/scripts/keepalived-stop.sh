#!/bin/bash
# Stops the keepalived that Rackwright has set up on NODE. If the host cannot be reached, this says so.

stop_ours() {
  local undo=/etc/rackwright/release.d/60-keepalived
  [[ ! -e $undo ]] || { bash $undo && rm $undo; }
}

try_on "$NODE" true || { say "$NODE does not answer. If it still runs, stop keepalived there" && exit; }
on "$NODE" stop_ours
