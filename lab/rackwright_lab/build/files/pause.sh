#!/bin/sh
# Holds a pod's namespaces open. Before an upgrade, kubeadm runs it with -v to see that a pod can start.
[ "$1" = -v ] || exec sleep 2147483647
