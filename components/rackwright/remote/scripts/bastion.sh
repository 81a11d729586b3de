#!/bin/bash
# Prepares sshd on a bastion. It raises MaxStartups, so that a whole pool can log in through this host at
# once: by default, sshd starts to drop connections when ten are waiting to log in.
settings='MaxStartups 500:30:1000'
# From OpenSSH 9.8 on, a few logins that are cut short would lock the operator's address out in mid-run.
[[ $(sshd -T) != *persourcepenalties* ]] || settings+=$'\nPerSourcePenalties no'
put /etc/ssh/sshd_config.d/10-rackwright.conf "$settings"
! $CHANGED || reload_sshd

restore_sshd() { rm -f /etc/ssh/sshd_config.d/10-rackwright.conf; }
on_release 10-sshd restore_sshd

! sshd -T | grep -qE '^(allowtcpforwarding (no|remote)|disableforwarding yes)' ||
  fail 'its sshd forbids TCP forwarding, which a bastion needs' 'Set AllowTcpForwarding yes in its sshd_config'
