"""The lab's IP addresses, DNS names and ports. None of the addresses is routed outside the lab."""

from ipaddress import IPv4Interface

SERVICES = "198.51.100.1"
"""The address of the name server, the mirrors and the OpenStack APIs."""

OPERATOR = "198.51.100.10"
"""The default source address of commands that `rackwright-lab exec` runs."""

STRANGER = "198.18.0.1"
"""A source address for checking what the rest of the internet can reach."""

PUBLIC = IPv4Interface("203.0.113.1/24")
"""The gateway of OpenStack's external network."""

PROVIDER = IPv4Interface("198.19.0.1/24")
"""The gateway of OpenStack's shared provider network."""

METAL = IPv4Interface("192.0.2.1/24")
"""The gateway of hosts that belong to no cloud."""

PRIVATE_MIRROR = "mirror.lab.test"
"""A mirror with the same content as `PUBLIC_NAMES`, under a CA that hosts do not trust by default."""

PUBLIC_NAMES = (
    *("deb.debian.org", "download.docker.com", "ghcr.io", "pkgs.k8s.io", "registry.k8s.io"),
    *("packages.broadcom.com", "acme.lab.test", "releases.lab.test"),
    *("github.com", "quay.io", "registry-1.docker.io"),
)
"""Public host names that resolve to the lab's own services, under a CA that every host trusts."""

NAME_SERVER = "ns.lab.test"

PROXY_PORT = 3128
DNS_API_PORT = 8053
ACME_PORT = 14000
