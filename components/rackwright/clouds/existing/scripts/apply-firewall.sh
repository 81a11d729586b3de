#!/bin/bash
# Applies the rules in /etc/rackwright/firewall.d, or removes all if there are none. Each line is
# VERB PROTOCOL PORTS RANGE..., with - for no ports. The verbs:
#   allow  lets this in, also past the site's own firewall
#   guard  drops what no allow line lets in
#   pods   lets the pods' range in and through, from the one interface that follows the range
#   route  lets packets within the pods' range through, from any interface
#   ssh    limits SSH to these ranges. Without it, nothing here can block SSH
set -euo pipefail
exec 9>/run/rackwright-firewall.lock
flock 9
# Rules that cannot be read must not pass for none, which would take the firewall down.
shopt -s nullglob
rules=$(cat /dev/null /etc/rackwright/firewall.d/* /run/rackwright-firewall.d/*)
firewalld_record=/etc/rackwright/firewalld-entries
ssh_port=$(</etc/rackwright/ssh-port)
# An accept in one table does not stop a drop in another. So what we allow gets this bit in its
# connection's mark, and each of the site's chains gets one rule that accepts the bit.
bit=0x200000

nft_rules() {
  local verb protocol ports ranges match
  while read -r verb protocol ports ranges; do
    match="meta l4proto $protocol"
    [[ $protocol != any ]] || match=
    [[ $ports == - ]] || match+=" th dport $ports"
    case $verb in
      allow) echo "fib daddr type local ip saddr { ${ranges// /, } } $match ct mark set ct mark or $bit accept" ;;
      pods) echo "iifname \"${ranges#* }\" ip saddr ${ranges% *} ct mark set ct mark or $bit accept" ;;
      route) echo "ip saddr $ranges ip daddr $ranges fib daddr type != local ct mark set ct mark or $bit accept" ;;
      guard) echo "fib daddr type local $match drop" ;;
      ssh) echo "fib daddr type local tcp dport $ssh_port ip saddr { ${ranges// /, } } accept" ;;
    esac
  done < <(grep "^$1 " <<<"$rules")
}

pod_ranges() { awk '$1 == "pods" && !seen[$4]++ { print $4 }' <<<"$rules"; }

# firewalld trusts a range on every interface, so what the rules before these have not accepted is dropped.
drop_false_pods() {
  local range
  [[ -e $firewalld_record ]] || systemctl is-active -q firewalld || return 0
  for range in $(pod_ranges); do echo "ip saddr $range drop"; done
}

# It comes before address translation, which would lead a node port past an input chain.
own_table() {
  printf '%s\n' 'table inet rackwright' 'delete table inet rackwright'
  [[ $rules ]] || return 0
  echo 'table inet rackwright { chain guard { type filter hook prerouting priority -150;'
  printf '%s\n' 'iif lo accept' 'ct state established,related accept'
  nft_rules pods
  nft_rules route
  nft_rules allow
  nft_rules ssh
  drop_false_pods
  if grep -q '^ssh ' <<<"$rules"; then
    echo "fib daddr type local tcp dport $ssh_port drop"
  else
    echo "tcp dport $ssh_port accept"
  fi
  nft_rules guard
  printf '%s\n' '}' '}'
}

# The chains that iptables and firewalld own are changed through those programs.
pass_nftables() {
  local family table chain handle
  while read -r family table chain; do
    for handle in $(nft -a list chain "$family" "$table" "$chain" | awk '/comment "rackwright"/ { print $NF }'); do
      echo "delete rule $family $table $chain handle $handle"
    done
    [[ -z $rules ]] || echo "insert rule $family $table $chain ct mark and $bit != 0 accept comment rackwright"
  done < <(nft list chains | awk '
    $1 == "table" { family = $2; table = $3 } $1 == "chain" { chain = $2 }
    /type filter hook (input|forward)/ && family ~ /^(ip|inet)$/ && chain !~ /^(INPUT|FORWARD)$/ &&
      table !~ /^(firewalld|kube-proxy|calico|flannel.*)$/ { print family, table, chain }')
}

pass_iptables() {
  local chain rule=(-m connmark --mark "$bit/$bit" -j ACCEPT)
  for chain in INPUT FORWARD; do
    if [[ -z $rules ]]; then
      iptables -w -D $chain "${rule[@]}" 2>/dev/null || true
    elif [[ $(iptables -w -S $chain | grep -v KUBE-) =~ DROP|REJECT ]]; then
      iptables -w -C $chain "${rule[@]}" 2>/dev/null || iptables -w -I $chain "${rule[@]}"
    fi
  done
}

# Prints each as "ZONE KIND=VALUE".
firewalld_entries() {
  local verb protocol ports ranges range what zone zones
  zones=$({ firewall-cmd --get-default-zone && firewall-cmd --get-active-zones; } | grep -o '^[^ ]\+' | grep -vx trusted)
  for range in $(pod_ranges); do echo "trusted source=$range"; done
  while read -r verb protocol ports ranges; do
    [[ $verb == allow ]] || continue
    what="port port=$ports protocol=$protocol "
    [[ $ports != - ]] || what="protocol value=$protocol "
    [[ $protocol != any ]] || what=
    for range in $ranges; do
      for zone in $zones; do echo "$zone rich-rule=rule family=ipv4 source address=$range ${what}accept"; done
    done
  done <<<"$rules"
}

# change_firewalld add|remove ENTRIES. No reload, which would lose what the site set at run time.
change_firewalld() {
  local zone options
  awk 'NF && !seen[$1]++ { print $1 }' <<<"$2" | while read -r zone; do
    mapfile -t options < <(sed -n "s/^$zone /--$1-/p" <<<"$2")
    firewall-cmd -q --zone "$zone" "${options[@]}"
    firewall-cmd -q --permanent --zone "$zone" "${options[@]}"
  done
}

pass_firewalld() {
  local wanted record=$firewalld_record
  wanted=$(firewalld_entries | sort -u)
  touch $record
  change_firewalld add "$(comm -13 $record - <<<"$wanted")"
  change_firewalld remove "$(comm -23 $record - <<<"$wanted")"
  echo "$wanted" >$record
}

export LC_ALL=C
{ own_table && pass_nftables; } | nft -f -
! command -v iptables >/dev/null || pass_iptables
! systemctl is-active -q firewalld || pass_firewalld
