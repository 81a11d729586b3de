#!/bin/bash
# Puts the servers of the group SHARE behind HAProxy. Each port has a folder, which holds the start of its
# `listen` section in 00-CLUSTER, and each group's servers in 10-SHARE.
shares=/etc/rackwright/haproxy.d
exec 9>/run/rackwright-haproxy.lock
flock -w 600 9

if [[ ! -d $shares ]] && systemctl is-active -q haproxy; then
  fail 'HAProxy is already in use here' 'Add the control nodes to that HAProxy, and use an external endpoint'
fi
mkdir -p $shares
stop_haproxy() {
  [[ -e /etc/haproxy/haproxy.cfg.before-rackwright ]] || return 0
  systemctl disable --now haproxy || return
  mv /etc/haproxy/haproxy.cfg{.before-rackwright,}
}
on_release 60-haproxy stop_haproxy
ensure_packages haproxy
[[ -e /etc/haproxy/haproxy.cfg.before-rackwright ]] || cp -p /etc/haproxy/haproxy.cfg{,.before-rackwright}
! selinuxenabled 2>/dev/null || setsebool -P haproxy_connect_any 1

for index in "${!PORTS[@]}"; do
  folder=$shares/${PORTS[index]}
  # A port that passes to another cluster must not keep the previous cluster's servers.
  [[ -e $folder/00-$CLUSTER ]] || rm -rf "$folder"
  put "$folder/00-$CLUSTER" "${HEADS[index]}"
  put "$folder/10-$SHARE" "${SERVERS[index]}"
done

load_shares
note_written /etc/haproxy/haproxy.cfg
