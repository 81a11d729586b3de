#!/bin/bash
# Installs the minion. The package would start it at once, and it would trust whichever machine is called
# `salt`, so a systemd condition keeps it stopped until the join step has written its config.
put /etc/systemd/system/salt-minion.service.d/rackwright.conf \
  $'[Unit]\nConditionPathExists=/etc/salt/minion.d/zz-rackwright.conf'
systemctl daemon-reload

stop_minion() {
  systemctl disable --now salt-minion
  rm -f /etc/salt/minion.d/zz-rackwright.conf /etc/salt/pki/minion/minion_master.pub /var/lib/rackwright/salt-minion
  rm -f /etc/systemd/system/salt-minion.service.d/rackwright.conf /etc/rackwright/release.d/29-salt-minion
  systemctl daemon-reload
}
on_release 29-salt-minion stop_minion

CHANGED=false
install_salt salt-minion
! $CHANGED || systemctl try-restart salt-minion
