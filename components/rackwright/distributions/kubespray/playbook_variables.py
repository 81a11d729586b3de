"""The variables of an AWX playbook that makes OpenStack servers for Kubespray, as a stack's config."""

import os
from collections.abc import Mapping
from typing import Any

from pydantic import Field

from rackwright.config import Model, parse
from rackwright.config.keys import AuthorizedKey
from rackwright.config.types import Line, Name, Positive
from rackwright.distributions.kubespray.settings import Octavia

DATA_GB = 40
DATA_MOUNT = "/var/lib/data"
SECTIONS = ("kubernetes", "awx", "ssh_keypair", "kansible")
"""Those that a stack's own config does not have."""


class _Volume(Model):
    size: Positive = DATA_GB


class _Nodes(Model):
    count: int = Field(ge=0)
    flavor: Line
    volume: _Volume = _Volume()


class _Cluster(Model):
    name: Name
    network: Line | None = None
    floating_ip_network: Line | None = None


class _Kubernetes(Model):
    cluster: _Cluster
    master: _Nodes
    node: _Nodes


class _OpenStack(Model):
    image: Line | None = None
    region: Line | None = None
    octavia: Octavia = Octavia()


class _Keypair(Model):
    public_key: AuthorizedKey
    name: Line | None = None


class _Variables(Model):
    kubernetes: _Kubernetes
    openstack: _OpenStack = _OpenStack()
    awx: dict[str, Any] | None = None
    ssh_keypair: _Keypair | None = None
    kansible: dict[str, Any] | None = None
    """Its fixed wait has no use, since steps wait until a machine answers."""


def _group(nodes: _Nodes, cluster: _Cluster) -> dict[str, Any]:
    return {
        "count": nodes.count,
        "size": nodes.flavor,
        "volumes": {"data": {"size_gb": nodes.volume.size, "mount": DATA_MOUNT}},
        "cloud_options": {"floating_ip": True} if cluster.floating_ip_network else {},
    }


def load(data: Mapping[str, Any], path: str) -> dict[str, Any]:
    given = parse(_Variables, data, path)
    kubernetes, cluster = given.kubernetes, given.kubernetes.cluster
    return {
        "name": cluster.name,
        "openstack": {
            # The playbook reads this entry of clouds.yaml.
            "cloud": None if os.environ.keys() & {"OS_CLOUD", "OS_AUTH_URL"} else "devstack",
            **given.openstack.chosen("image", "region"),
            "network": cluster.network,
            "external_network": cluster.floating_ip_network,
            "ssh": {"public_keys": given.ssh_keypair and given.ssh_keypair.public_key},
        },
        "kubespray": {"octavia": given.openstack.octavia.chosen(), "awx": given.awx},
        "control_plane": _group(kubernetes.master, cluster) | {"endpoint": {"kind": "octavia"}},
        "pools": {"node": _group(kubernetes.node, cluster)},
    }
