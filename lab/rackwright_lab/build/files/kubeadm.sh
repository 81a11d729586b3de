#!/bin/bash
# From 1.35 on, kubeadm refuses cgroup v1. A real Debian host has v2, but a lab host has what its machine has.
if [[ -d /sys/fs/cgroup/memory && " $* " != *' phase '* && "$1 ${2-}" =~ ^(init|join|upgrade\ (apply|node)) ]]; then
  set -- "$@" --ignore-preflight-errors=SystemVerification
fi
exec /usr/libexec/kubeadm "$@"
