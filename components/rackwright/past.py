"""The stack's state, as it was when this run began.

A roll needs it: a node's successor joins through nodes that Pulumi registers only after that join.
"""

from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

import pulumi
from google.protobuf.struct_pb2 import Struct
from pulumi.runtime import rpc, settings
from pulumi.runtime.mocks import MockMonitor
from pulumi.runtime.proto.resource_pb2 import ResourceInvokeRequest

_STASH = "pulumi:index:Stash"
_COMMAND = "command:local:Command"


def _read() -> Mapping[tuple[str, str], Struct]:
    """The SDK's own invoke would decode every resource, and resolve the references of the user's."""
    monitor = settings.get_monitor()
    if monitor is None or isinstance(monitor, MockMonitor):
        return {}
    arguments = Struct()
    arguments["stackName"] = f"{pulumi.get_organization()}/{pulumi.get_project()}/{pulumi.get_stack()}"
    reply = monitor.Invoke(
        ResourceInvokeRequest(tok="pulumi:pulumi:readStackResourceOutputs", args=arguments)
    )
    return {
        (each["type"], urn.split("::", 3)[3]): each["outputs"]
        for urn, each in getattr(reply, "return")["outputs"].items()
    }


class Past:
    """Secrets come out of it as plain values."""

    def __init__(self) -> None:
        self._resources = _read()

    def __bool__(self) -> bool:
        return any(kind == _COMMAND for kind, _ in self._resources)

    def outputs(self, kind: str, name: str) -> dict[str, Any]:
        found = self._resources.get((kind, name))
        return {} if found is None else dict(rpc.deserialize_properties_unwrap_secrets(found)[0])

    def has(self, kind: str, name: str) -> bool:
        return (kind, name) in self._resources

    def has_step(self, name: str) -> bool:
        """A `ClusterStep` that has succeeded, if only for an earlier machine."""
        return self.has(_COMMAND, name)

    def program(self, name: str) -> str:
        """What that `ClusterStep` has stored."""
        return str(self.outputs(_COMMAND, name).get("stdin", ""))

    def steps(self, prefix: str) -> list[dict[str, Any]]:
        return [
            self.outputs(*key) for key in self._resources if key[0] == _COMMAND and key[1].startswith(prefix)
        ]

    def record(self, name: str) -> Any:
        """What a Stash was last given, or None."""
        return self.outputs(_STASH, name).get("input")

    def first_record(self, name: str) -> Any:
        return self.outputs(_STASH, name).get("output")

    def records(self, prefix: str, suffix: str) -> list[Any]:
        names = [name for kind, name in self._resources if kind == _STASH]
        return [self.record(name) for name in names if name.startswith(prefix) and name.endswith(suffix)]


_BY_RUN: WeakKeyDictionary[pulumi.Resource, Past] = WeakKeyDictionary()


def past() -> Past:
    """It is read once in a run."""
    root = pulumi.runtime.get_root_resource()
    if root is None:
        return Past()
    if root not in _BY_RUN:
        _BY_RUN[root] = Past()
    return _BY_RUN[root]


def keep(
    name: str, value: pulumi.Input[Any], parent: pulumi.Resource, *after: pulumi.Resource
) -> pulumi.Stash:
    """Leave a record for later runs, once `after` is done."""
    options = pulumi.ResourceOptions(parent=parent, depends_on=after, protect=False)
    return pulumi.Stash(name, input=value, opts=options)
