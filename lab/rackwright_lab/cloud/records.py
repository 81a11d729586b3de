"""Reads the wanted network topology straight from Neutron's and Octavia's databases.

A real cloud would send the same facts to its agents.
"""

from collections import defaultdict
from dataclasses import replace
from ipaddress import IPv4Interface, IPv4Network
from typing import Any

from rackwright_lab.cloud import database
from rackwright_lab.network.model import Forward, LoadBalancer, Port, Router, Rule, Topology

Row = dict[str, Any]
_PROTOCOLS_WITH_PORTS = {"tcp", "udp", "sctp", "6", "17", "132"}


class Records:
    """A connection to the databases, from which `read` builds a `Topology`."""

    def __init__(self) -> None:
        self._connection = database.connect()

    def _rows(self, query: str) -> list[Row]:
        with self._connection.cursor() as cursor:
            cursor.execute(query)
            return list(cursor.fetchall())

    def _grouped(self, table: str, key: str) -> dict[str, list[Row]]:
        """Return a table's rows grouped by the column `key`. A missing key gives an empty list."""
        groups = defaultdict(list)
        for row in self._rows(f"select * from {table}"):
            groups[row[key]].append(row)
        return groups

    def read(self) -> Topology:
        self._connection.begin()  # one consistent view of all tables
        ports = self._ports()
        routed = self._rows(
            "select network_id, cidr, gateway_ip from neutron.subnets join neutron.networksegments"
            " using (network_id) where network_type = 'flat' and ip_version = 4"
        )
        gateways = tuple((row["network_id"], _interface(row["gateway_ip"], row["cidr"])) for row in routed)
        balancers = self._balancers(ports)
        # A load balancer's listeners filter its traffic, so drop the rules of the default security group that
        # Neutron gave its port.
        ports |= {balancer.port.id: balancer.port for balancer in balancers.values()}
        return Topology(gateways, ports, self._routers(ports), balancers)

    def _ports(self) -> dict[str, Port]:
        """Return every port by id, with its security groups resolved into IPv4 rules."""
        fixed = self._grouped(
            "(select port_id, subnet_id, ip_address, cidr, gateway_ip from neutron.ipallocations"
            " join neutron.subnets on subnets.id = subnet_id where ip_version = 4) addresses",
            "port_id",
        )
        resolvers = self._grouped(
            "(select * from neutron.dnsnameservers order by `order`) resolvers", "subnet_id"
        )
        pairs = self._grouped("neutron.allowedaddresspairs", "port_id")
        groups = self._grouped("neutron.securitygroupportbindings", "port_id")
        group_rules = self._grouped("neutron.securitygrouprules", "security_group_id")
        members: dict[str, set[str]] = defaultdict(set)
        for port_id, bindings in groups.items():
            for binding in bindings:
                members[binding["security_group_id"]] |= {
                    row["ip_address"] for row in fixed[port_id] + pairs[port_id]
                }

        def rule(row: Row) -> Rule:
            group = row["remote_group_id"]
            peers = members[group] if group else {row["remote_ip_prefix"] or "0.0.0.0/0"}
            has_ports = row["protocol"] in _PROTOCOLS_WITH_PORTS and row["port_range_min"]
            ports = (row["port_range_min"], row["port_range_max"]) if has_ports else None
            return Rule(row["direction"], row["protocol"], ports, tuple(sorted(peers)))

        def port(row: Row) -> Port:
            addresses = fixed[row["id"]]
            rules = (
                rule(found)
                for binding in groups[row["id"]]
                for found in group_rules[binding["security_group_id"]]
                if found["ethertype"] == "IPv4"
            )
            return Port(
                id=row["id"],
                network=row["network_id"],
                mac=row["mac_address"],
                addresses=tuple(_interface(found["ip_address"], found["cidr"]) for found in addresses),
                gateway=addresses[0]["gateway_ip"] if addresses else None,
                mtu=row["mtu"],
                address_pairs=tuple(found["ip_address"] for found in pairs[row["id"]]),
                rules=tuple(rules) if row["port_security_enabled"] else None,
                resolvers=tuple(
                    each["address"] for found in addresses for each in resolvers[found["subnet_id"]]
                ),
            )

        rows = self._rows(
            "select ports.id, network_id, mac_address, mtu, port_security_enabled from neutron.ports"
            " join neutron.networks on networks.id = network_id"
            " left join neutron.portsecuritybindings on port_id = ports.id"
        )
        return {row["id"]: port(row) for row in rows}

    def _ovn_forwards(self) -> tuple[Forward, ...]:
        """Return the first member of each listener of the provider ovn, whose routers do the balancing."""
        rows = self._rows(
            "select vip.ip_address as vip, listener.protocol_port as port,"
            " min(concat(member.ip_address, ':', member.protocol_port)) as member"
            " from octavia.load_balancer join octavia.vip on vip.load_balancer_id = load_balancer.id"
            " join octavia.listener on listener.load_balancer_id = load_balancer.id"
            " join octavia.member on member.pool_id = listener.default_pool_id"
            " where provider = 'ovn' group by vip, port"
        )
        return tuple(Forward(row["vip"], row["port"], row["member"]) for row in rows)

    def _routers(self, ports: dict[str, Port]) -> dict[str, Router]:
        floating = self._grouped("neutron.floatingips", "router_id")
        routers, forwards = {}, self._ovn_forwards()
        for router_id, rows in self._grouped("neutron.routerports", "router_id").items():
            outside = [ports[row["port_id"]] for row in rows if row["port_type"] == "network:router_gateway"]
            routers[router_id] = Router(
                router_id,
                outside[0] if outside else None,
                tuple(ports[row["port_id"]] for row in rows if ports[row["port_id"]] not in outside),
                tuple((row["floating_ip_address"], row["fixed_ip_address"]) for row in floating[router_id]),
                forwards,
            )
        return routers

    def _balancers(self, ports: dict[str, Port]) -> dict[str, LoadBalancer]:
        """Return every load balancer by id, with its listeners rendered as an HAProxy config."""
        listeners = self._grouped("octavia.listener", "load_balancer_id")
        ranges = self._grouped("octavia.listener_cidr", "listener_id")
        members = self._grouped("octavia.member", "pool_id")
        monitors = self._grouped("octavia.health_monitor", "pool_id")

        def section(listener: Row) -> list[str]:
            pool = listener["default_pool_id"]
            lines = [
                f"listen {listener['id']}",
                f"bind :{listener['protocol_port']}",
                f"timeout connect {listener['timeout_member_connect']}",
                f"timeout client {listener['timeout_client_data']}",
                f"timeout server {listener['timeout_member_data']}",
            ]
            if allowed := " ".join(row["cidr"] for row in ranges[listener["id"]]):
                lines.append(f"tcp-request connection reject unless {{ src {allowed} }}")
            for monitor in monitors[pool]:
                tls = " check-ssl verify none" if monitor["type"] == "HTTPS" else ""
                lines.append(
                    f"default-server check inter {monitor['delay']}s rise {monitor['rise_threshold']}{tls}"
                )
                if monitor["type"].startswith("HTTP"):
                    lines.append(f"option httpchk GET {monitor['url_path']}")
            return lines + [f"server {m['id']} {m['ip_address']}:{m['protocol_port']}" for m in members[pool]]

        return {
            vip["load_balancer_id"]: LoadBalancer(
                vip["load_balancer_id"],
                replace(ports[vip["port_id"]], rules=None),
                "\n".join(
                    ["global", "maxconn 500"]
                    + [line for listener in listeners[vip["load_balancer_id"]] for line in section(listener)]
                )
                + "\n",
            )
            for vip in self._rows("select * from octavia.vip")
            if vip["port_id"] in ports
        }


def _interface(address: str, cidr: str) -> IPv4Interface:
    return IPv4Interface((address, IPv4Network(cidr).prefixlen))
