#!/bin/bash
# Runs PROGRAM as root on the host NODE. The program shows its own progress, and reports its own failure.
on "$NODE" true
status=0
# A new shared connection would outlive this step, and hold its output open.
ssh -F ssh_config -o ControlMaster=no "${SHARING[@]}" "$NODE" "$AS_ROOT" <<<"$PROGRAM" 2>&4 || status=$?
((status != 255)) || fail "the SSH connection to $NODE was lost" 'Check that it is running, and see /var/log/rackwright there'
((status == 0)) || touch rackwright-reported
exit $status
