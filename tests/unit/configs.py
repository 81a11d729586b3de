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
