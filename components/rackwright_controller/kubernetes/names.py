"""The labels and annotations by which Rackwright knows its nodes."""

import hashlib
import json

POOL_LABEL = "rackwright/pool"
MACHINE_LABEL = "rackwright/machine"
CONTROL_LABEL = "node-role.kubernetes.io/control-plane"
DOWN_ANNOTATION = "rackwright/down"
"""Marks a node that we have cordoned. Its value tells how it was before: `open` or `cordoned`."""


def label_of_machine(machine_id: str) -> str:
    """The value of `MACHINE_LABEL`, which tells a node from an earlier or later one of the same name."""
    return hashlib.sha256(json.dumps(machine_id).encode()).hexdigest()[:16]
