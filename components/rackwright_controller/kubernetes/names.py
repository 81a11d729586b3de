"""The labels and annotations by which Rackwright identifies its nodes."""

import hashlib
import json

POOL_LABEL = "rackwright/pool"
MACHINE_LABEL = "rackwright/machine"
CONTROL_LABEL = "node-role.kubernetes.io/control-plane"
INGRESS_LABEL = "rackwright/ingress"
"""Marks the pods of an `Ingress`. Its value is the component's name."""
DRAINING_LABEL = "rackwright/draining"
"""Marks a node that those pods must leave, although they belong to a DaemonSet."""
DOWN_ANNOTATION = "rackwright/down"
"""Marks a node that Rackwright has cordoned. Its value is the state before: `open` or `cordoned`."""


def label_of_machine(machine_id: str) -> str:
    """Return the value of `MACHINE_LABEL`, which tells apart machines that have had the same node name."""
    return hashlib.sha256(json.dumps(machine_id).encode()).hexdigest()[:16]
