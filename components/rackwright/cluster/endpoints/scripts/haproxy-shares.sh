#!/bin/bash
# Functions that build HAProxy's configuration from the fragments in /etc/rackwright/haproxy.d, and load it.

# reloaded EARLIER_PIDS: Succeed if HAProxy has a process that is not among these.
# A reload reports success even if HAProxy keeps its old settings. Only a new process has the new ones.
reloaded() {
  local pid
  for pid in $(pidof haproxy); do [[ " $1 " == *" $pid "* ]] || return 0; done
  return 1
}

# load_shares: Write and validate haproxy.cfg, reload HAProxy, and fail unless it takes the new settings.
load_shares() {
  local earlier shares_text
  shares_text=$(cat /etc/rackwright/haproxy.d/*/*) || fail 'the lists of its servers cannot be read' 'Check its disk'
  # The client and server timeouts are long, because API watches stay open and silent for a long time.
  printf '%s\n' "global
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
$shares_text" >/etc/haproxy/haproxy.cfg.next
  haproxy -c -f /etc/haproxy/haproxy.cfg.next
  mv /etc/haproxy/haproxy.cfg{.next,}
  rm -f /var/lib/rackwright/written/etc/haproxy/haproxy.cfg # Only a Step can record it again.
  systemctl enable haproxy
  earlier=$(pidof haproxy || true)
  systemctl reload-or-restart haproxy
  within 15 reloaded "$earlier" && return
  journalctl -u haproxy -n 10 -o cat --no-pager
  fail 'HAProxy did not take its new settings' 'Correct what the output below reports'
}
