#!/bin/bash
# Sets the bastion up to deliver its certificates to the cluster, at once and after each renewal. It then
# configures the ingress and the API to use them.

# Adds TRUSTED to the cluster's CA bundle. The console needs it to verify the certificate of the login route.
trust() {
  { printf '%s\n' "$TRUSTED" && kube -n openshift-config get configmap user-ca-bundle --ignore-not-found -o 'jsonpath={.data.ca-bundle\.crt}'; } >ca-bundle.crt
  apply_manifest "$(kube -n openshift-config create configmap rackwright-ca --from-file ca-bundle.crt --dry-run=client -o yaml)"
  kube patch proxies.config.openshift.io cluster --type merge -p '{"spec": {"trustedCA": {"name": "rackwright-ca"}}}'
}

# Fails if the cluster has settings that someone else has made, and that this step would overwrite.
check_nothing_is_overwritten() {
  local named bundle
  named=$(kube get apiservers.config.openshift.io cluster -o 'jsonpath={.spec.servingCerts.namedCertificates[*].servingCertificate.name}')
  [[ $named =~ ^(|rackwright-certificate)$ ]] || fail "the API has certificates that Rackwright did not make: $named" 'Remove them from apiserver/cluster'
  [[ $TRUSTED ]] || return 0
  bundle=$(kube get proxies.config.openshift.io cluster -o 'jsonpath={.spec.trustedCA.name}')
  [[ $bundle =~ ^(|user-ca-bundle|rackwright-ca)$ ]] || fail "the cluster trusts the bundle $bundle, which Rackwright did not make" \
    'Add the CA to that bundle, and take ca_certificates out'
}

need_helper
check_nothing_is_overwritten
apply_manifest "$MANIFEST"
for space in openshift-config openshift-ingress; do
  [[ $(kube -n $space get secret rackwright-certificate --ignore-not-found -o name) ]] ||
    kube -n $space create secret generic rackwright-certificate --type kubernetes.io/tls --from-literal tls.crt= --from-literal tls.key=
done
on "$BASTION" with_library "$LIBRARY" install_delivery "$UNIT" "$PROGRAM" "$FOLDER"
[[ -z $TRUSTED ]] || trust
kube -n openshift-ingress-operator patch ingresscontrollers.operator.openshift.io default --type merge \
  -p '{"spec": {"defaultCertificate": {"name": "rackwright-certificate"}}}'
kube patch apiservers.config.openshift.io cluster --type merge -p "{\"spec\": {\"servingCerts\": {\"namedCertificates\":
  [{\"names\": [\"api.$DOMAIN\"], \"servingCertificate\": {\"name\": \"rackwright-certificate\"}}]}}}"
