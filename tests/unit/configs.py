"""Stack configs that tests vary."""

import copy

from tests.unit.mocks import HOST_KEY

OPENSTACK = {
    "name": "prod",
    "openstack": {"image": "debian-12"},
    "bastion": {"size": "small", "allow_from": ["198.51.100.0/24"]},
    "control_plane": {"size": "small", "count": 3},
    "pools": {"general": {"size": "small", "count": 2}},
}
EXISTING = {
    "name": "racks",
    "existing_hosts": {
        "hosts": {
            name: {"address": f"192.0.2.{number}", "host_key": HOST_KEY}
            for number, name in enumerate(["gate", "brain", "left", "right"], 10)
        }
    },
    "bastion": {"node": "gate", "allow_from": ["198.51.100.0/24"]},
    "control_plane": {"nodes": ["brain"], "endpoint": "bastion"},
    "pools": {"work": {"nodes": ["left"]}},
}
ZONE = {"domain": "example.org", "ns1": {"api_key": "hush-ns1"}}
SALT = {
    "program": "salt",
    "name": "fleet",
    "existing_hosts": EXISTING["existing_hosts"],
    "salt_master": {"node": "brain", "allow_from": "198.51.100.0/24"},
    "minions": {"web": {"nodes": ["left"], "roles": "web"}},
    "dns": {"main": ZONE},
    "certbot": {"fleet": {"certificates": {"left": "left.example.org"}}},
}
LIBVIRT = {
    "program": "salt",
    "name": "home",
    "libvirt": {
        "hosts": {"metal": {"address": "192.0.2.10", "host_key": HOST_KEY}},
        "ssh": {"public_keys": HOST_KEY},
        "network": {"bridge": "br0", "cidr": "10.0.0.0/24", "gateway": "10.0.0.1", "dns_servers": "10.0.0.1"},
        "sizes": {"small": {"vcpus": 1, "ram_mb": 512, "disk_gb": 4}},
        "images": {"debian": "https://images.test/debian.qcow2"},
        "image": "debian",
        "guests": {"salt": "10.0.0.5"},
    },
    "salt_master": {"size": "small", "allow_from": "198.51.100.0/24"},
}
SWARM = {
    "program": "swarm",
    "name": "grid",
    "existing_hosts": {
        "hosts": {
            name: {"address": f"192.0.2.{number}", "host_key": HOST_KEY}
            for number, name in enumerate(["m1", "m2", "m3", "w1", "w2"], 10)
        }
    },
    "swarm": {"networks": {"site": {"subnet": "10.12.0.0/24", "dynamic_subnet": "10.13.0.0/24"}}},
    "control_plane": {"nodes": ["m1", "m2", "m3"], "allow_from": "198.51.100.0/24"},
    "pools": {"work": {"nodes": ["w1", "w2"]}},
    "workloads": {"containers": {"db": {"host": "w1", "image": "postgres:18"}, "spare": "w2"}},
}


def edited(config, edits):
    """`edits` has dotted paths as its keys. None removes a key."""
    config = copy.deepcopy(config)
    for path, value in edits.items():
        *parents, last = path.split(".")
        section = config
        for key in parents:
            section = section.setdefault(key, {})
        section.pop(last) if value is None else section.update({last: value})
    return config
