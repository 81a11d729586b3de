"""The lab's address plan. None of it is routed beyond the lab's own namespaces."""

from ipaddress import IPv4Interface

SERVICES = "198.51.100.1"
"""DNS, the mirrors and the OpenStack APIs."""

OPERATOR = "198.51.100.10"
"""Where commands run by `exec` appear to come from."""

STRANGER = "198.18.0.1"
"""A source for checking what the rest of the world can reach."""

PUBLIC = IPv4Interface("203.0.113.1/24")
"""The gateway of OpenStack's external network."""

PROVIDER = IPv4Interface("198.19.0.1/24")
"""The gateway of OpenStack's shared provider network."""

METAL = IPv4Interface("192.0.2.1/24")
"""The gateway of hosts that belong to no cloud."""

PRIVATE_MIRROR = "mirror.lab.test"
"""Serves what the public names serve, under a CA that hosts do not trust unless told to."""

PUBLIC_NAMES = (
    *("deb.debian.org", "download.docker.com", "ghcr.io", "pkgs.k8s.io", "registry.k8s.io"),
    *("packages.broadcom.com", "acme.lab.test"),
)
"""Names that lead to the lab's own services, under a CA that every host trusts."""

NAME_SERVER = "ns.lab.test"

PROXY_PORT = 3128
DNS_API_PORT = 8053
ACME_PORT = 14000
