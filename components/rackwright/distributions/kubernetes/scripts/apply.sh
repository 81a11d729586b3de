#!/bin/bash
# Applying manifests.

try_apply() { printf '%s' "$1" | kube apply --server-side --force-conflicts --field-manager rackwright -f -; }

# apply_manifest TEXT [SECONDS]: an object may come right after the definition of its kind, which takes a moment to be served.
apply_manifest() { within "${2:-30}" try_apply "$1" || fail 'the cluster refuses a manifest' 'Correct what it reports below'; }
