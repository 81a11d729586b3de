#!/bin/bash
# Stores one share of a host's rules, and applies them all, now and at each boot.

as_number() {
  local a b c d
  IFS=. read -r a b c d <<<"$1"
  echo $((a << 24 | b << 16 | c << 8 | d))
}

admits_us() {
  local range
  [[ $RW_CLIENT != *:* ]] || return
  for range; do
    ((($(as_number "$RW_CLIENT") ^ $(as_number "${range%/*}")) >> (32 - ${range#*/}))) || return 0
  done
  return 1
}

if read -ra ssh < <(grep '^ssh ' <<<"$RULES") && ! admits_us "${ssh[@]:3}"; then
  fail "its firewall would lock out $RW_CLIENT, where this login comes from" 'Add that address to allow_from'
fi

exec 9>/run/rackwright-firewall-step.lock
flock -w 600 9
command -v nft >/dev/null || install_packages nftables

remove_firewall() {
  systemctl disable rackwright-firewall
  rm -f /etc/rackwright/firewall.d/*
  /usr/local/sbin/rackwright-firewall
  rm /usr/local/sbin/rackwright-firewall /etc/systemd/system/rackwright-firewall.service
  systemctl stop rackwright-firewall
  systemctl daemon-reload
}
on_release 90-firewall remove_firewall

put "/etc/rackwright/firewall.d/$SHARE" "$RULES"
put /etc/rackwright/ssh-port "$RW_SSH_PORT"
put /usr/local/sbin/rackwright-firewall "#!/bin/bash"$'\n'"$PROGRAM" 755
# Loading the site's rules may flush ours, so the unit follows those that load them.
site='nftables.service iptables.service netfilter-persistent.service ufw.service firewalld.service'
put /etc/systemd/system/rackwright-firewall.service "[Unit]
Description=Rackwright's firewall rules
After=$site
Before=kubelet.service docker.service
PartOf=$site
ReloadPropagatedFrom=$site
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/usr/local/sbin/rackwright-firewall
ExecReload=/usr/local/sbin/rackwright-firewall
[Install]
WantedBy=multi-user.target $site"
systemctl daemon-reload
systemctl enable rackwright-firewall
if ! systemctl reload-or-restart rackwright-firewall; then
  journalctl -u rackwright-firewall -n 10 -o cat --no-pager
  fail 'cannot load the firewall rules' 'Correct what the output below reports'
fi
