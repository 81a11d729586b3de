#!/bin/bash
# Waits until the cluster's operators are available.
need_tool openshift-install openshift-install
wait_for install-complete || fail 'the install has not completed' \
  "See the operators that it names below, with oc --kubeconfig $DEBUG_KUBECONFIG. A slow install goes on by itself"
rm "$DEBUG_KUBECONFIG"
