#!/bin/bash
# Stores one set of a host's firewall rules under the name SHARE. It then applies all sets, and installs a
# service that applies them at each boot.

if read -ra ssh < <(grep '^ssh ' <<<"$RULES") && ! lies_in "$RW_CLIENT" "${ssh[@]:3}"; then
  fail "its firewall would lock out $RW_CLIENT, where this login comes from" 'Add that address to allow_from'
fi
if read -ra pods < <(grep '^pods ' <<<"$RULES") && lies_in "$RW_CLIENT" "${pods[3]}" && systemctl is-active -q firewalld; then
  fail "its firewall would lock out $RW_CLIENT, where this login comes from, since that is in the pods' CIDR" \
    "Log in from an address outside ${pods[3]}, or choose another pod_cidr"
fi

exec 9>/run/rackwright-firewall-step.lock
flock -w 600 9
command -v nft >/dev/null || install_packages nftables

remove_firewall() {
  [[ -e /usr/local/sbin/rackwright-firewall ]] || return 0
  systemctl disable rackwright-firewall
  systemctl stop 'rackwright-firewall-*.timer'
  rm -rf /etc/rackwright/firewall.d/* /run/rackwright-firewall.d
  /usr/local/sbin/rackwright-firewall || return
  rm /usr/local/sbin/rackwright-firewall /etc/systemd/system/rackwright-firewall.service
  systemctl stop rackwright-firewall
  systemctl daemon-reload
}
on_release 90-firewall remove_firewall

# Pulumi removes a node only after it has updated the other hosts. The node needs their ports to leave the
# cluster cleanly, so the ports that an inventory host could reach stay open to it for an hour.
share=/etc/rackwright/firewall.d/$SHARE inventory=/etc/rackwright/inventory-$SHARE
if [[ -f $share && -f $inventory ]]; then
  departing=$(printf '%s\n' "$RULES" | awk '
    FILENAME == ARGV[1] { host[$1] } $1 != "allow" { next }
    FILENAME == "-" { for (i = 4; i <= NF; i++) kept[$2, $3, $i]; next }
    { for (i = 4; i <= NF; i++) if ($i in host && !(($2, $3, $i) in kept)) print $1, $2, $3, $i }' "$inventory" - "$share")
  [[ -z $departing ]] || allow_for_an_hour "$SHARE" "$departing"
fi
put "$inventory" "$(printf '%s\n' "${INVENTORY[@]}")"
put "$share" "$RULES"
put /etc/rackwright/ssh-port "$RW_SSH_PORT"
put /usr/local/sbin/rackwright-firewall "#!/bin/bash"$'\n'"$PROGRAM" 755
# Loading the site's rules may flush Rackwright's, so this unit starts and reloads after the site's services.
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
systemctl enable --no-reload rackwright-firewall
systemctl daemon-reload
if ! systemctl reload-or-restart rackwright-firewall; then
  journalctl -u rackwright-firewall -n 10 -o cat --no-pager
  fail 'cannot load the firewall rules' 'Correct what the output below reports'
fi
