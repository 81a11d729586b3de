#!/bin/bash
# Installs and configures the master. Its result is the fingerprint of its key.
stop_master() {
  systemctl disable --now salt-master
  rm -f /etc/salt/master.d/zz-rackwright*.conf /usr/local/sbin/rackwright-salt-apply
  rm -rf /var/lib/rackwright/salt/{minions,running} /usr/local/share/rackwright/salt
}
on_release 30-salt-master stop_master
put /usr/local/sbin/rackwright-salt-apply "$APPLY" 755
put /usr/local/share/rackwright/salt/ssl.sls "$SSL_STATE"

CHANGED=false
install_salt salt-master
put /etc/salt/master.d/zz-rackwright.conf "$CONFIG" 640
chgrp salt /etc/salt/master.d/zz-rackwright.conf
# Keys that were restored from a backup have the user ids of another machine.
[[ ! -d /etc/salt/pki/master ]] || chown -R salt: /etc/salt/pki/master
install -d -m 750 -g salt /etc/salt/file_tree_pillar/{,hosts}
mkdir -p /var/lib/rackwright/salt/minions
systemctl enable salt-master
! $CHANGED || rm -f /var/lib/rackwright/salt/running
apply_roles

key=/etc/salt/pki/master/master.pub
within 60 test -s $key || fail 'salt-master makes no key' 'See journalctl -u salt-master there'
# Compute the fingerprint as a minion does. In some releases, salt-key prints a different value.
grep . $key | sed '1d;$d' | sha256sum | cut -c 1-64 | sed 's/../&:/g; s/:$//' >finger
mv finger /var/lib/rackwright/salt/finger
result "$(</var/lib/rackwright/salt/finger)"
