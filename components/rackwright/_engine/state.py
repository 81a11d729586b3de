"""Reads the stack's own state from inside its program.

Pulumi documents no way to do that. The engine has a built-in function for it, which this module calls
directly: the SDK's `invoke` would decode every resource, and resolve the references in the user's resources.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pulumi
from google.protobuf.struct_pb2 import Struct

from rackwright._engine.contract import UnsupportedPulumiError, needed_to

READ_STATE = "pulumi:pulumi:readStackResourceOutputs"
_PURPOSE = "read the stack's previous state"


def read_state() -> Mapping[str, Callable[[], dict[str, Any]]]:
    """Return, by URN, a function that decodes the outputs of each resource, with secrets as plain values."""
    with needed_to(_PURPOSE):
        import grpc
        from pulumi.runtime.proto.resource_pb2 import ResourceInvokeRequest
        from pulumi.runtime.rpc import deserialize_properties_unwrap_secrets
        from pulumi.runtime.settings import get_monitor

    monitor = get_monitor()
    if monitor is None:
        return {}
    arguments = Struct()
    arguments["stackName"] = f"{pulumi.get_organization()}/{pulumi.get_project()}/{pulumi.get_stack()}"
    try:
        reply = monitor.Invoke(ResourceInvokeRequest(tok=READ_STATE, args=arguments))
    except grpc.RpcError as error:
        raise UnsupportedPulumiError(_PURPOSE, error.details()) from None
    answer = getattr(reply, "return")
    if reply.failures or (answer and "outputs" not in answer):
        raise UnsupportedPulumiError(_PURPOSE, "the engine's answer has an unknown form")

    def decode(outputs: Struct) -> dict[str, Any]:
        return dict(deserialize_properties_unwrap_secrets(outputs)[0])

    resources = answer["outputs"] if answer else {}
    return {urn: partial(decode, each["outputs"]) for urn, each in resources.items()}
