#!/bin/bash
# Fails if another service listens on one of the TCP PORTS, which Rackwright's firewall would close to its
# clients. It changes nothing.
for port in "${PORTS[@]}"; do
  # If Rackwright's firewall already guards the port, the service on it is Rackwright's own.
  ! grep -qsxF "guard tcp $port" /etc/rackwright/firewall.d/* || continue
  listeners=$(ss -Hltnp "sport = :$port") || fail 'ss cannot list its open ports' 'Install iproute2 on it'
  [[ -z $listeners ]] || fail "port $port is in use: $(tr -s ' ' <<<"$listeners")" "$ADVICE"
done
