#!/bin/bash
# Gives CertBot's HOST a token that can change one Secret, and sets it up to keep its certificate there.

# make_secrets NAMESPACE MANIFEST: runs on a control node, and prints the token and the cluster's CA in base64.
make_secrets() {
  apply_manifest "$2" >&2
  [[ $(kube -n "$1" get secret certificate --ignore-not-found -o name) ]] ||
    kube -n "$1" create secret generic certificate --type kubernetes.io/tls --from-literal tls.crt= --from-literal tls.key= >&2
  kube -n "$1" wait --for 'jsonpath={.data.token}' --timeout 60s secret/certbot >&2
  kube -n "$1" get secret certbot -o 'jsonpath={.data.token} {.data.ca\.crt}'
}

# start_delivery UNIT PROGRAM URL CERTIFICATE TOKEN CA: runs on the host.
start_delivery() {
  local folder=/var/lib/rackwright/$1
  ensure_packages curl
  install -d -m 700 "$folder"
  put "$folder/ca.crt" "$(base64 -d <<<"$6")"
  put "$folder/request" "url = \"$3\""$'\n'"oauth2-bearer = \"$(base64 -d <<<"$5")\"" 600
  ln -sfn "$4" "$folder/certificate"
  install_delivery "$1" "$2" "$folder"
}

need_helper
login=$(in_cluster make_secrets "$NAMESPACE" "$MANIFEST")
secret "${login% *}"
on "$HOST" with_library "$LIBRARY" start_delivery "$UNIT" "$PROGRAM" \
  "https://$API/api/v1/namespaces/$NAMESPACE/secrets/certificate" "$CERTIFICATE" "${login% *}" "${login#* }"
