#!/bin/bash
# Runs on CertBot's host, and copies a certificate into its Secret. Its one argument is the folder that
# certify.sh has filled.
set -euo pipefail
chain=$(base64 -w 0 "$1/certificate/fullchain.pem")
key=$(base64 -w 0 "$1/certificate/privkey.pem")
printf '{"data": {"tls.crt": "%s", "tls.key": "%s"}}' "$chain" "$key" |
  curl -fsS -m 60 --noproxy '*' -o /dev/null --config "$1/request" --cacert "$1/ca.crt" \
    -X PATCH -H 'Content-Type: application/merge-patch+json' --data-binary @-
