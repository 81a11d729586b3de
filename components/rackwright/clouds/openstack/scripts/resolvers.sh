#!/bin/bash
# Gives the subnet's DNS servers to a machine that booted before the subnet had them. Its DHCP client brings the
# same servers when it next renews its lease, which may take half a day.
if systemctl is-active -q systemd-resolved; then
  interface=$(ip route show default | sed -n '1s/.* dev \([^ ]*\).*/\1/p')
  resolvectl dns "$interface" "${DNS_SERVERS[@]}"
elif ! grep -qxF "nameserver ${DNS_SERVERS[0]}" /etc/resolv.conf; then
  others=$(sed '/^nameserver /d' /etc/resolv.conf)
  # The file is written in place, because it may be a link to the one that the DHCP client maintains.
  { printf 'nameserver %s\n' "${DNS_SERVERS[@]}" && echo "$others"; } >/etc/resolv.conf
fi
