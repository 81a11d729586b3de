#!/bin/bash
# Refuses to put our firewall on a TCP port that another service has. It changes nothing.
for port in "${PORTS[@]}"; do
  # What listens behind our guard is ours.
  ! grep -qsxF "guard tcp $port" /etc/rackwright/firewall.d/* || continue
  listeners=$(ss -Hltnp "sport = :$port") || fail 'ss cannot list its open ports' 'Install iproute2 on it'
  [[ -z $listeners ]] || fail "port $port is in use: $(tr -s ' ' <<<"$listeners")" "$ADVICE"
done
