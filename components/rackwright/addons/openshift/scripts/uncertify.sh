#!/bin/bash
# Returns the ingress and the API to the cluster's own certificates, because nothing will renew Rackwright's.

# unset_ours NAMESPACE OBJECT JSONPATH PATCH: applies PATCH only if the field names Rackwright's certificate.
unset_ours() {
  [[ $(kube -n "$1" get "$2" -o "jsonpath=$3") != rackwright-certificate ]] || kube -n "$1" patch "$2" --type merge -p "$4"
}

need_helper
unset_ours openshift-ingress-operator ingresscontrollers.operator.openshift.io/default '{.spec.defaultCertificate.name}' \
  '{"spec": {"defaultCertificate": null}}'
unset_ours default apiservers.config.openshift.io/cluster '{.spec.servingCerts.namedCertificates[*].servingCertificate.name}' \
  '{"spec": {"servingCerts": null}}'
try_on "$BASTION" stop_delivery "$UNIT" || true
