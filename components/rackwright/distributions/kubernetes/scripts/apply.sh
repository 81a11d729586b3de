#!/bin/bash
# Applies manifests with server-side apply.

try_apply() { printf '%s' "$1" | kube apply --server-side --force-conflicts --field-manager rackwright -f -; }

# apply_manifest TEXT [SECONDS]: applies a manifest, and retries for SECONDS (30 by default). An object may
# directly follow its CRD, and the API takes a moment to serve a new kind.
apply_manifest() { within "${2:-30}" try_apply "$1" || fail 'the cluster refuses a manifest' 'Correct what it reports below'; }
