#!/bin/bash
# Runs `openshift-install wait-for`, and shows its progress as it comes.

show_progress() {
  local line
  while IFS= read -r line <&5; do say "$line" && echo "$line"; done
}

# wait_for EVENT: waits for bootstrap-complete or install-complete, for at most TIMEOUT seconds.
wait_for() {
  local pid deadline=$((SECONDS + TIMEOUT))
  mkdir -p install/auth
  cp kubeconfig install/auth/kubeconfig
  printf '%s' "$PASSWORD" >install/auth/kubeadmin-password
  : >progress
  exec 5<progress
  "$(tools)/openshift-install" wait-for "$1" --dir install >>progress 2>&1 &
  pid=$!
  while kill -0 $pid 2>/dev/null; do
    show_progress
    ((SECONDS < deadline)) || kill $pid
    sleep 1
  done
  show_progress
  wait $pid
}
