#!/bin/bash
# Runs `openshift-install wait-for`, and shows its progress as it comes.

show_progress() {
  local line
  while IFS= read -r line <&5; do say "$line" && echo "$line"; done
}

# The administrator's kubeconfig is kept here until the install is complete, since a failed run has no outputs.
DEBUG_KUBECONFIG=${XDG_CACHE_HOME:-$HOME/.cache}/rackwright/installs/$CLUSTER.kubeconfig

# run_installer EVENT DEADLINE: runs `wait-for` once, until SECONDS reaches DEADLINE at the latest.
run_installer() {
  local pid
  "$(tools)/openshift-install" wait-for "$1" --dir install >>progress 2>&1 &
  pid=$!
  while kill -0 $pid 2>/dev/null; do
    show_progress
    ((SECONDS < $2)) || kill $pid
    sleep 1
  done
  show_progress
  wait $pid
}

# wait_for EVENT: waits for bootstrap-complete or install-complete, for at most TIMEOUT seconds.
wait_for() {
  local status deadline=$((SECONDS + TIMEOUT))
  mkdir -p install/auth "${DEBUG_KUBECONFIG%/*}"
  cp kubeconfig install/auth/kubeconfig
  install -m 600 kubeconfig "$DEBUG_KUBECONFIG"
  printf '%s' "$PASSWORD" >install/auth/kubeadmin-password
  : >progress
  exec 5<progress
  while true; do
    status=0
    run_installer "$1" $deadline || status=$?
    # The installer has time limits of its own, from 20 minutes, after which it exits with 5, 6 or 7.
    ((status >= 5 && status <= 7 && SECONDS < deadline)) || return $status
  done
}
