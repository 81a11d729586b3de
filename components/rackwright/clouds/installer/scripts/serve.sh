#!/bin/bash
# Sets up network boot on the bastion: dnsmasq serves DHCP and iPXE, and busybox serves the boot files over
# HTTP. Only the machines that offer.sh has added get a DHCP answer.
[[ $FAMILY == debian ]] || fail 'netboot needs a bastion of the Debian family' 'Use one, or leave netboot out'
[[ $(ip -o -4 address show to "$NETWORK/$NETMASK") ]] ||
  fail "it has no address in $NETWORK/$NETMASK, so DHCP requests from there cannot reach it" \
    'Connect it to that network, or correct netboot.network'
ensure_packages busybox ca-certificates curl dnsmasq-base ipxe
root=/srv/rackwright-netboot

stop_netboot() {
  systemctl disable --now rackwright-netboot-{dhcp,http}
  rm -rf /etc/systemd/system/rackwright-netboot-* /srv/rackwright-netboot /etc/rackwright/release.d/25-netboot
  systemctl daemon-reload
}
on_release 25-netboot stop_netboot

mkdir -p $root/{hosts,files}
install -m 644 /usr/lib/ipxe/{undionly.kpxe,ipxe.efi} $root/files
put $root/files/start.ipxe "#!ipxe
chain http://\${next-server}:$PORT/\${netX/mac:hexhyp}/boot.ipxe"

put $root/dnsmasq.conf "port=0
bind-dynamic
leasefile-ro
log-dhcp
dhcp-range=$NETWORK,static,$NETMASK,infinite
dhcp-ignore=tag:!known
dhcp-ignore-clid
dhcp-hostsfile=$root/hosts
dhcp-option=option:router,$GATEWAY
dhcp-option=option:dns-server,$NAME_SERVERS
enable-tftp
tftp-root=$root/files
dhcp-userclass=set:ipxe,iPXE
dhcp-match=set:uefi,option:client-arch,7
dhcp-match=set:uefi,option:client-arch,9
dhcp-boot=tag:ipxe,start.ipxe
dhcp-boot=tag:!ipxe,tag:uefi,ipxe.efi
dhcp-boot=tag:!ipxe,tag:!uefi,undionly.kpxe"

# daemon NAME SERVICE_SETTINGS: installs and restarts the systemd service rackwright-netboot-NAME.
daemon() {
  put "/etc/systemd/system/rackwright-netboot-$1.service" \
    "$(printf '%s\n' '[Unit]' After=network.target '[Service]' Restart=on-failure "$2" '[Install]' WantedBy=multi-user.target)"
  systemctl daemon-reload
  systemctl enable "rackwright-netboot-$1"
  systemctl restart "rackwright-netboot-$1" || {
    journalctl -u "rackwright-netboot-$1" -n 10 -o cat --no-pager
    fail "its $1 server does not start" 'Stop whatever else has the port'
  }
}
daemon dhcp "Type=forking
ExecStart=/usr/sbin/dnsmasq --conf-file=$root/dnsmasq.conf --pid-file=/run/rackwright-netboot.pid
ExecReload=/bin/kill -HUP \$MAINPID
PIDFile=/run/rackwright-netboot.pid"
daemon http "ExecStart=/bin/busybox httpd -f -vv -u nobody -p $PORT -h $root/files"
within 10 curl -fs --noproxy '*' -o /dev/null "http://127.0.0.1:$PORT/start.ipxe" ||
  fail "its http server does not start" "Stop whatever else has port $PORT"
