"""Reads the variables of an AWX playbook that creates OpenStack servers for Kubespray as a stack's config."""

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
"""The playbook's top-level variables that are not also keys of a stack's config, as `openstack` is."""


class _Volume(Model):
    size: Positive = DATA_GB
    """The size of each node's data volume, in GB."""


class _Nodes(Model):
    count: int = Field(ge=0)
    """The number of nodes."""
    flavor: Line
    """The OpenStack flavor of the nodes."""
    volume: _Volume = _Volume()
    """The data volume that each node gets at `/var/lib/data`."""


class _Cluster(Model):
    name: Name
    """The cluster's name, which becomes the stack's `name`."""
    network: Line | None = None
    """The network of the nodes, which becomes `openstack.network`."""
    floating_ip_network: Line | None = None
    """The external network. If it is set, each node gets a floating IP."""


class _Kubernetes(Model):
    cluster: _Cluster
    """The cluster's name and networks."""
    master: _Nodes
    """The control nodes."""
    node: _Nodes
    """The workers, which become the pool `node`."""


class _OpenStack(Model):
    image: Line | None = None
    """The image of the servers."""
    region: Line | None = None
    """The OpenStack region."""
    octavia: Octavia = Octavia()
    """The networks of the load balancers that are created for Services."""


class _Keypair(Model):
    public_key: AuthorizedKey
    """An SSH public key that may log in to the servers."""
    name: Line | None = None
    """The name of the playbook's key pair. It is accepted and ignored."""


class _Variables(Model):
    kubernetes: _Kubernetes
    """The cluster and its nodes."""
    openstack: _OpenStack = _OpenStack()
    """The image, region and load balancer networks."""
    awx: dict[str, Any] | None = None
    """The AWX server that runs the playbooks, which becomes `kubespray.awx`."""
    ssh_keypair: _Keypair | None = None
    """The SSH key for the servers."""
    kansible: dict[str, Any] | None = None
    """The playbook's fixed wait. It is accepted and ignored, because steps wait until a machine answers."""


def _group(nodes: _Nodes, cluster: _Cluster) -> dict[str, Any]:
    return {
        "count": nodes.count,
        "size": nodes.flavor,
        "volumes": {"data": {"size_gb": nodes.volume.size, "mount": DATA_MOUNT}},
        "cloud_options": {"floating_ip": True} if cluster.floating_ip_network else {},
    }


def load(data: Mapping[str, Any], path: str) -> dict[str, Any]:
    """Check the playbook's variables, and return the equivalent stack config. Errors name `path`."""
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
