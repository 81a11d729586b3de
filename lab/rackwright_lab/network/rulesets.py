"""Neutron's port security and address translation, as nftables rulesets."""

from collections.abc import Iterable

from rackwright_lab.network.model import Port, Router, Rule


def _set(items: Iterable[object]) -> str:
    return "{ " + ", ".join(map(str, items)) + " }"


def _accept(rule: Rule) -> str:
    words = ["ip saddr" if rule.direction == "ingress" else "ip daddr", _set(rule.peers)]
    if rule.protocol:
        words.append(f"meta l4proto {rule.protocol}")
    if rule.ports:
        words.append(f"th dport {rule.ports[0]}-{rule.ports[1]}")
    return " ".join([*words, "accept"])


def for_port(port: Port) -> str:
    """Return the ruleset that enforces a port's security groups and prevents spoofing.

    It applies on the bridge between the port's `guest` and `network` interfaces.
    """
    if port.rules is None:
        return ""
    own = _set([*(address.ip for address in port.addresses), *port.address_pairs, "0.0.0.0"])
    allowed = {
        direction: "\n".join(_accept(r) for r in port.rules if r.direction == direction and r.peers)
        for direction in ("ingress", "egress")
    }
    # The bridge family cannot track connections on every kernel, and the ip family cannot see the
    # side that a bridged packet came from. A mark carries that from one to the other.
    return f"""
        table bridge port {{
            chain spoofing {{
                type filter hook prerouting priority -300
                ether type ip6 drop
                iifname != "guest" accept
                ether saddr != {port.mac} drop
                arp saddr ip != {own} drop
                ip saddr != {own} drop
                meta mark set 1
            }}
        }}
        table ip port {{
            chain ingress_rules {{
                {allowed["ingress"]}
            }}
            chain egress_rules {{
                {allowed["egress"]}
            }}
            chain groups {{
                type filter hook forward priority 0; policy drop
                ct state established,related accept
                meta mark 1 goto egress_rules
                goto ingress_rules
            }}
        }}
    """


def for_router(router: Router) -> str:
    """Return a router's NAT ruleset. The router's external interface must be named `outside`.

    A connection from the inside to a floating IP gets the router's own address as its source.
    """
    if not router.outside:
        return ""
    balanced = [
        f"ip daddr {floating} tcp dport {each.port} dnat to {each.member}"
        for floating, fixed in router.floating
        for each in router.forwards
        if each.address == fixed
    ]
    inbound = "\n".join(
        [*balanced, *(f"ip daddr {floating} dnat to {fixed}" for floating, fixed in router.floating)]
    )
    outbound = "\n".join(f"ip saddr {fixed} snat to {floating}" for floating, fixed in router.floating)
    return f"""
        table ip router {{
            chain inbound {{
                type nat hook prerouting priority dstnat
                {inbound}
            }}
            chain translate {{
                {outbound}
                snat to {router.outside.addresses[0].ip}
            }}
            chain outbound {{
                type nat hook postrouting priority srcnat
                oifname "outside" goto translate
                iifname != "outside" ct status dnat snat to {router.outside.addresses[0].ip}
            }}
        }}
    """
