#!/bin/bash
# Puts one group's servers behind HAProxy. Each port is a folder, and each group's share a file in it.
shares=/etc/rackwright/haproxy.d
exec 9>/run/rackwright-haproxy.lock
flock -w 600 9

if [[ ! -d $shares ]] && systemctl is-active -q haproxy; then
  fail 'HAProxy is already in use here' 'Add the control nodes to that HAProxy, and use an external endpoint'
fi
mkdir -p $shares
stop_haproxy() {
  systemctl disable --now haproxy
  mv /etc/haproxy/haproxy.cfg{.before-rackwright,}
}
on_release 60-haproxy stop_haproxy
ensure_packages haproxy
[[ -e /etc/haproxy/haproxy.cfg.before-rackwright ]] || cp -p /etc/haproxy/haproxy.cfg{,.before-rackwright}
! selinuxenabled 2>/dev/null || setsebool -P haproxy_connect_any 1

for index in "${!PORTS[@]}"; do
  folder=$shares/${PORTS[index]}
  # A port that passes to another cluster must not keep the servers of the one before.
  [[ -e $folder/00-$CLUSTER ]] || rm -rf "$folder"
  put "$folder/00-$CLUSTER" "${HEADS[index]}"
  put "$folder/10-$SHARE" "${SERVERS[index]}"
done

# Watches stay open and silent for a long time.
put /etc/haproxy/haproxy.cfg.next "global
  user haproxy
  group haproxy
defaults
  mode tcp
  balance leastconn
  option redispatch
  timeout connect 3s
  timeout check 3s
  timeout client 4h
  timeout server 4h
$(cat $shares/*/*)"
haproxy -c -f /etc/haproxy/haproxy.cfg.next
mv /etc/haproxy/haproxy.cfg{.next,}
systemctl enable haproxy

# A reload reports success even if HAProxy then keeps its old settings. Only a new process has the new ones.
earlier=" $(pidof haproxy || true) "
reloaded() {
  local pid
  for pid in $(pidof haproxy); do [[ $earlier == *" $pid "* ]] || return 0; done
  return 1
}
systemctl reload-or-restart haproxy
if ! within 15 reloaded; then
  journalctl -u haproxy -n 10 -o cat --no-pager
  fail 'HAProxy did not take its new settings' 'Correct what the output below reports'
fi
