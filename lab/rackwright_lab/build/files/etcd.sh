#!/bin/sh
# Debian has etcd 3.5. kubeadm passes two of its flags under the names that they got in 3.6.
for argument; do
  shift
  case $argument in
    --feature-gates=InitialCorruptCheck=true) argument=--experimental-initial-corrupt-check=true ;;
    --watch-progress-notify-interval=*) argument=--experimental-${argument#--} ;;
  esac
  set -- "$@" "$argument"
done
exec /opt/bin/etcd "$@"
