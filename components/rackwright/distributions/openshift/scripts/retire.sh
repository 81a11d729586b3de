#!/bin/bash
# Powers the bootstrap node off. The next pulumi up deletes it.
power_off() { systemd-run --quiet --on-active 1 --timer-property AccuracySec=1s systemctl poweroff; }
try_on "$SEED" power_off || say "$SEED accepts no login, and runs until it is deleted"
say "The next pulumi up deletes $SEED, which is billed until then."
