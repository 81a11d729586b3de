#!/bin/bash
# Stops the delivery of an ingress's certificate, and deletes the certificate and the token. The namespace
# stays, because it may hold objects of the user's.
try_on "$HOST" stop_delivery "$UNIT" || remains "$HOST does not answer, and keeps the service $UNIT"
need_helper
in_cluster kube -n "$NAMESPACE" delete --ignore-not-found secret/certificate {secret,serviceaccount,role,rolebinding}/certbot
