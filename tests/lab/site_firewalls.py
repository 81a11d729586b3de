"""Scripts that give a host a firewall of its own. Each lets in SSH and port 9000, and nothing else."""

INSTALL = "apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends"
NFTABLES = f"""{INSTALL} nftables
    echo 'flush ruleset
        table inet site {{
            chain in {{ type filter hook input priority 0; policy drop
                iif lo accept; ct state established,related accept; tcp dport {{ 22, 9000 }} accept; }}
            chain through {{ type filter hook forward priority 0; policy drop; }}
        }}' >/etc/nftables.conf
    systemctl enable --now nftables"""
IPTABLES = f"""{INSTALL} iptables
    iptables -A INPUT -i lo -j ACCEPT
    iptables -A INPUT -m conntrack --ctstate ESTABLISHED,RELATED -j ACCEPT
    for port in 22 9000; do iptables -A INPUT -p tcp --dport $port -j ACCEPT; done
    iptables -A INPUT -j REJECT; iptables -A FORWARD -j REJECT"""
FIREWALLD = f"""{INSTALL} firewalld
    sed -i s/^IPv6_rpfilter=.*/IPv6_rpfilter=no/ /etc/firewalld/firewalld.conf
    firewall-offline-cmd --add-port 9000/tcp; systemctl restart firewalld"""
