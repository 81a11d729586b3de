"""Finds the operation that a request names."""

import importlib
import json

from rackwright_controller.errors import Failure
from rackwright_controller.parsing import parse_json
from rackwright_controller.request import Request
from rackwright_controller.step import Operation

_PACKAGES = (
    "adoption",
    "backup",
    "firewall",
    "helm",
    "hosts",
    "kubeadm",
    "kubernetes",
    "kubespray",
    "openshift",
    "swarm",
)
"""The packages that have a module `operations` with a table `OPERATIONS`.

Only the one that a request names is imported.
"""


def operation_of(request: Request) -> Operation:
    """Return the operation that a request names, built from the request's validated arguments."""
    package, _, name = request.operation.partition(".")
    table: dict[str, type[Operation]] = {}
    if package in _PACKAGES:
        table = importlib.import_module(f"rackwright_controller.{package}.operations").OPERATIONS
    if name not in table:
        raise Failure(
            f"this Rackwright has no operation {request.operation}",
            "Upgrade the rackwright package of this project",
        )
    return parse_json(table[name], json.dumps(request.arguments), "the step")
