#!/bin/bash
# Returns the administrator's kubeconfig.
admin_conf() { base64 -w 0 /etc/kubernetes/admin.conf && echo; }

for node in "${CONTROL[@]}"; do
  config=$(try_on "$node" admin_conf | tail -n 1) || continue
  result "$config"
  exit 0
done
fail 'no control node has /etc/kubernetes/admin.conf' 'Check that they run'
