#!/bin/bash
# Powers a physical server off through Redfish, from the bastion. Its disk is not changed.

power_off() { with_library : switch_off "$@"; }
switch_off() { find_system "$@" && switch_power ForceOff Off; }

try_on "$BASTION" power_off "$URL" "$LOGIN" "$TRUST" || remains "$NODE may still run: its controller does not answer."
