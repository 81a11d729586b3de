#!/bin/bash
# Applies the rules in /etc/rackwright/firewall.d, or removes Rackwright's firewall if there are none.
# Each line is VERB PROTOCOL PORTS CIDR..., where PORTS is - if there are none. The verbs are:
#   allow  accepts this traffic from the CIDRs, and also lets it through the site's own firewall
#   guard  drops traffic to these ports unless an allow line accepts it
#   pods   accepts and forwards packets from the pod CIDR, on the interface that follows it on the line
#   route  forwards packets from the pod CIDR to the pod CIDR, on any interface
#   ssh    restricts SSH to these CIDRs. Without an ssh line, no rule here can block SSH
set -euo pipefail
exec 9>/run/rackwright-firewall.lock
flock 9
# A file that cannot be read must fail the script. Treating it as empty would take the firewall down.
shopt -s nullglob
rules=$(cat /dev/null /etc/rackwright/firewall.d/* /run/rackwright-firewall.d/*)
firewalld_record=/etc/rackwright/firewalld-entries
ssh_port=$(</etc/rackwright/ssh-port)
# An accept in one table does not prevent a drop in another. So each connection that Rackwright allows gets
# this bit in its mark, and each of the site's chains gets a rule that accepts connections with the bit.
# Cilium and Calico exempt their tunnels from connection tracking, so such a packet carries the bit itself, and
# loses it again before it is unpacked.
bit=0x200000

nft_rules() {
  local verb protocol ports ranges match
  while read -r verb protocol ports ranges; do
    match="meta l4proto $protocol"
    [[ $protocol != any ]] || match=
    [[ $ports == - ]] || match+=" th dport $ports"
    case $verb in
      allow)
        match="fib daddr type local ip saddr { ${ranges// /, } } $match"
        [[ $protocol == tcp ]] || echo "$match ct state untracked meta mark set meta mark or $bit accept"
        echo "$match ct mark set ct mark or $bit accept"
        ;;
      pods) echo "iifname \"${ranges#* }\" ip saddr ${ranges% *} ct mark set ct mark or $bit accept" ;;
      route) echo "ip saddr $ranges ip daddr $ranges fib daddr type != local ct mark set ct mark or $bit accept" ;;
      guard) echo "fib daddr type local $match drop" ;;
      ssh) echo "fib daddr type local tcp dport $ssh_port ip saddr { ${ranges// /, } } accept" ;;
    esac
  done < <(grep "^$1 " <<<"$rules")
}

pod_ranges() { awk '$1 == "pods" && !seen[$4]++ { print $4 }' <<<"$rules"; }

# firewalld trusts the pod CIDR on every interface, so this drops the packets from that CIDR which the
# preceding rules have not accepted.
drop_false_pods() {
  local range
  [[ -e $firewalld_record ]] || systemctl is-active -q firewalld || return 0
  for range in $(pod_ranges); do echo "ip saddr $range drop"; done
}

# Prints Rackwright's own nftables table. Its chain runs before address translation, which would otherwise
# take a node port's traffic past an input chain.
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
  printf '%s\n' '}' 'chain unmark { type filter hook input priority 1000;' \
    "ct state untracked meta mark set meta mark and $((0xffffffff ^ bit))" '}' '}'
}

# Prints the nft commands that make the site's chains accept marked connections. It skips the chains that
# iptables and firewalld own, which are changed through those programs.
pass_nftables() {
  local family table chain handle mark
  while read -r family table chain; do
    for handle in $(nft -a list chain "$family" "$table" "$chain" | awk '/comment "rackwright"/ { print $NF }'); do
      echo "delete rule $family $table $chain handle $handle"
    done
    [[ $rules ]] || continue
    for mark in 'ct mark' 'ct state untracked meta mark'; do
      echo "insert rule $family $table $chain $mark and $bit != 0 accept comment rackwright"
    done
  done < <(nft list chains | awk '
    $1 == "table" { family = $2; table = $3 } $1 == "chain" { chain = $2 }
    /type filter hook (input|forward)/ && family ~ /^(ip|inet)$/ && chain !~ /^(INPUT|FORWARD)$/ &&
      table !~ /^(rackwright|firewalld|kube-proxy|calico|flannel.*)$/ { print family, table, chain }')
}

# pass_chain CHAIN MATCH...: has an iptables chain that drops packets accept those with the bit.
pass_chain() {
  local rule=("$@" --mark "$bit/$bit" -j ACCEPT)
  if [[ -z $rules ]]; then
    iptables -w -D "${rule[@]}" 2>/dev/null || true
  elif [[ $(iptables -w -S "$1" | grep -v KUBE-) =~ DROP|REJECT ]]; then
    iptables -w -C "${rule[@]}" 2>/dev/null || iptables -w -I "${rule[@]}"
  fi
}

pass_iptables() {
  pass_chain INPUT -m connmark
  pass_chain INPUT -m conntrack --ctstate UNTRACKED -m mark
  pass_chain FORWARD -m connmark
}

# Prints the firewalld entries that the rules need, each as "ZONE KIND=VALUE".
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

# change_firewalld add|remove ENTRIES: changes both the runtime and the permanent configuration. It does not
# reload firewalld, because that would lose the site's runtime settings.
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
# `rackwright status` compares the table with this.
[[ -z $rules ]] || nft list table inet rackwright | sha256sum >/run/rackwright-firewall.sum
