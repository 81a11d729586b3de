#!/bin/bash
# Prepares sshd on a bastion. It raises MaxStartups, so that a whole pool can log in through this host at
# once: by default, sshd starts to drop connections when ten are waiting to log in.
put /etc/ssh/sshd_config.d/10-rackwright.conf 'MaxStartups 500:30:1000'
! $CHANGED || reload_sshd

restore_sshd() { rm -f /etc/ssh/sshd_config.d/10-rackwright.conf; }
on_release 10-sshd restore_sshd

! sshd -T | grep -qE '^(allowtcpforwarding (no|remote)|disableforwarding yes)' ||
  fail 'its sshd forbids TCP forwarding, which a bastion needs' 'Set AllowTcpForwarding yes in its sshd_config'
