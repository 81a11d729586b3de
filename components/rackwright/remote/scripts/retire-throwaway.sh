#!/bin/bash
# Removes the one-time host key. It came in the user data, which any process on the machine can read.
throwaway=$(</var/lib/rackwright/throwaway-key)
retired() { offers_own_key && [[ $(offered_key ecdsa) != "$throwaway" ]]; }

if ! retired; then
  rm -f /etc/ssh/ssh_host_ecdsa_key{,.pub}
  reload_sshd
  within 30 retired || fail 'sshd still offers the host key from the user data' 'Restart sshd there'
fi
