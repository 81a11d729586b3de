#!/bin/bash
# Restarts a physical server through Redfish, and makes it boot from the network this one time.
ensure_packages curl jq
find_system "$URL" "$LOGIN" "$TRUST" ||
  fail "the controller of $NODE accepts no login" 'Check its redfish settings, and that the bastion reaches it'
say "booting $NODE from the network"
switch_power ForceOff Off || fail "$NODE does not power off" "See its controller's log"
# Some controllers accept a PATCH only with the resource's current ETag.
tag=$(sed -n 's/^etag: *\(.*\)\r/If-Match: \1/Ip' headers)
redfish "$SYSTEM" PATCH '{"Boot": {"BootSourceOverrideTarget": "Pxe", "BootSourceOverrideEnabled": "Once"}}' "$tag" ||
  fail "the controller of $NODE refuses a network boot" 'Enable PXE in its firmware'
switch_power On On || fail "$NODE does not power on" "See its controller's log"
