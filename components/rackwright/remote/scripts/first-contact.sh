#!/bin/bash
# Waits for a new machine, has it generate its own host key, and returns the login user and that key.

# make_host_key SECONDS: On the host, wait for cloud-init, generate the ed25519 host key once, and print it.
make_host_key() {
  local status=0 key=/etc/ssh/ssh_host_ed25519_key
  # A machine that uses Ignition needs no wait, because Ignition finishes before sshd starts.
  ! command -v cloud-init >/dev/null || timeout "$1" cloud-init status --wait --long >&2 || status=$?
  # cloud-init exits with 2 if it finished with warnings.
  ((status == 0 || status == 2)) || fail 'cloud-init failed or did not finish' \
    'See /var/log/cloud-init-output.log there. To boot it anew, take the node out of the config and put it back'
  if [[ ! -e /var/lib/rackwright/throwaway-key ]]; then
    rm -f $key $key.pub
    ssh-keygen -q -t ed25519 -N '' -C '' -f $key
    mkdir -p /var/lib/rackwright
    stored_key ecdsa >/var/lib/rackwright/throwaway-key
  fi
  reload_sshd
  within 30 offers_own_key || fail 'sshd does not offer its new ed25519 key' "Let the image's sshd use $key"
  stored_key ed25519
}

say "waiting for $NODE to boot"
await_login "$NODE" "$TIMEOUT"
key=$(on "$NODE" make_host_key "$TIMEOUT" | tail -n 1)
result "$LOGIN $key"
