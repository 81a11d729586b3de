#!/bin/bash
# Functions that compare the host keys on disk with those that sshd actually offers, and that reload sshd.

offered_key() { ssh-keyscan -T 2 -t "$1" 127.0.0.1 2>/dev/null | grep -v '^#' | cut -d ' ' -f 2,3; }
stored_key() { ssh-keygen -yf "/etc/ssh/ssh_host_$1_key" | cut -d ' ' -f 1,2; }
offers_own_key() { [[ $(offered_key ed25519) == "$(stored_key ed25519)" ]]; }

reload_sshd() {
  local unit=sshd
  ! systemctl cat ssh.service >/dev/null 2>&1 || unit=ssh
  # An sshd that got its socket from systemd dies when it is told to reload. A restart keeps open sessions.
  if systemctl is-active -q $unit.socket; then systemctl try-restart $unit; else systemctl try-reload-or-restart $unit; fi
}
