#!/bin/bash
# Runs on the bastion, and copies the certificates of the API and the ingress into their secrets. Its one
# argument is the folder that holds oc and the kubeconfig.
set -eu
for pair in openshift-api:openshift-config openshift-apps:openshift-ingress; do
  files=/etc/ssl/rackwright/${pair%:*}
  "$1/oc" --kubeconfig "$1/kubeconfig" --cache-dir "$1/cache" --request-timeout 60s -n "${pair#*:}" set data \
    secret/rackwright-certificate --from-file "tls.crt=$files/fullchain.pem" --from-file "tls.key=$files/privkey.pem"
done
