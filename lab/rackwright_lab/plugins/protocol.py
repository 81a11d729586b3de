"""Implements Pulumi's gRPC provider protocol, so that a stand-in only has to define its resource types."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Mapping
from contextvars import ContextVar
from importlib.metadata import version
from typing import Any, ClassVar

import grpc
from google.protobuf import empty_pb2, json_format, struct_pb2
from pulumi.runtime import rpc
from pulumi.runtime.proto import engine_pb2, engine_pb2_grpc, plugin_pb2, provider_pb2, provider_pb2_grpc

Properties = dict[str, Any]
_SIGNATURE = "4dabf18193072939515e22adb298388d"
"""The key with which Pulumi tags a special value on the wire. `_SECRET` is the tag of a secret."""
_SECRET = "1b47061264138c4ac30d75fd1eb44270"
_UNKNOWN_SECRET = {_SIGNATURE: _SECRET, "value": rpc.UNKNOWN}
_UNLIMITED = [("grpc.max_receive_message_length", -1), ("grpc.max_send_message_length", -1)]


settings: Properties = {}
"""The provider's configuration. It can be global, since Pulumi starts a process for each provider."""
_urn: ContextVar[str] = ContextVar("urn")


async def show_status(lines: list[str]) -> None:
    """Show status lines beside the resource that is being worked on.

    Pulumi passes the address of its engine as the plugin's last argument.
    """
    async with grpc.aio.insecure_channel(sys.argv[-1]) as channel:
        engine: Any = engine_pb2_grpc.EngineStub(channel)
        for line in lines:
            await engine.Log(
                engine_pb2.LogRequest(severity=engine_pb2.INFO, message=line, urn=_urn.get(), ephemeral=True)
            )


class Failure(Exception):
    """An error whose message Pulumi shows as the resource's error."""


class ResourceType:
    """The behaviour of one type of resource. Its methods get plain values, with secrets unwrapped."""

    outputs: ClassVar[tuple[str, ...]]
    """The names of the properties that a resource has in addition to its inputs."""
    always_secret: ClassVar[tuple[str, ...]] = ()
    untyped_lists: ClassVar[tuple[str, ...]] = ()
    """The list inputs in which an unknown secret loses its value, as it does in pulumi-go-provider."""

    def with_defaults(self, inputs: Properties) -> Properties:
        return inputs

    def replaces(self, name: str) -> bool:
        """Return whether a change to the named property replaces the resource."""
        raise NotImplementedError

    def outdated(self, state: Properties, inputs: Properties) -> list[str]:
        """Return the properties to report as changed even though no input has changed."""
        return []

    async def create(self, name: str, inputs: Properties) -> tuple[str, Properties]:
        """Create the resource, and return its id and its outputs."""
        raise NotImplementedError

    async def update(self, state: Properties, inputs: Properties) -> Properties:
        """Update the resource in place, and return its outputs."""
        raise NotImplementedError

    async def read(self, state: Properties) -> Properties | None:
        """Return the properties that differ from the stored ones, or None if the resource is gone."""
        return {}

    async def delete(self, state: Properties) -> None:
        pass


def _is_secret(value: object) -> bool:
    return isinstance(value, dict) and value.get(_SIGNATURE) == _SECRET


def _reveal(value: Any) -> Any:
    if _is_secret(value):
        return _reveal(value["value"])
    if isinstance(value, dict):
        return {key: _reveal(item) for key, item in value.items()}
    return [_reveal(item) for item in value] if isinstance(value, list) else value


def _plain(struct: Any) -> Properties:
    """Return a protobuf Struct as a dict, with secrets unwrapped and null properties left out."""
    return {
        name: value for name, value in _reveal(json_format.MessageToDict(struct)).items() if value is not None
    }


def _wire(kind: ResourceType, properties: Properties, inputs: Any) -> Any:
    """Return properties as a protobuf Struct, with the secret ones wrapped.

    A property is secret if its type says so, or if the input of the same name held a secret.
    """
    given = json_format.MessageToDict(inputs)
    struct = struct_pb2.Struct()
    for name, value in properties.items():
        secret = name in kind.always_secret or _SECRET in repr(given.get(name))
        struct[name] = {_SIGNATURE: _SECRET, "value": value} if secret else value
    return struct


class _Provider(provider_pb2_grpc.ResourceProviderServicer):
    def __init__(self, name: str, types: Mapping[str, ResourceType]) -> None:
        self._name = name
        self._types = types

    async def _kind(self, request: Any, context: Any) -> ResourceType:
        if request.type not in self._types:
            refusal = f"the lab's stand-in has no {request.type}; install the official {self._name} plugin"
            await context.abort(grpc.StatusCode.UNIMPLEMENTED, refusal)
        _urn.set(request.urn)
        return self._types[request.type]

    async def GetPluginInfo(self, request: Any, context: Any) -> Any:
        return plugin_pb2.PluginInfo(version=version(f"pulumi-{self._name}"))

    async def CheckConfig(self, request: Any, context: Any) -> Any:
        return provider_pb2.CheckResponse(inputs=request.news)

    async def DiffConfig(self, request: Any, context: Any) -> Any:
        return provider_pb2.DiffResponse()

    async def Configure(self, request: Any, context: Any) -> Any:
        settings.update(_plain(request.args))
        return provider_pb2.ConfigureResponse(acceptSecrets=True, supportsPreview=True)

    async def Cancel(self, request: Any, context: Any) -> Any:
        return empty_pb2.Empty()

    async def Check(self, request: Any, context: Any) -> Any:
        kind = await self._kind(request, context)
        inputs = _wire(kind, kind.with_defaults(_plain(request.news)), request.news)
        given = json_format.MessageToDict(request.news)
        for name in kind.untyped_lists:
            if isinstance(given.get(name), list) and _UNKNOWN_SECRET in given[name]:
                inputs[name] = [
                    {_SIGNATURE: _SECRET} if each == _UNKNOWN_SECRET else each for each in given[name]
                ]
        return provider_pb2.CheckResponse(inputs=inputs)

    async def Diff(self, request: Any, context: Any) -> Any:
        kind = await self._kind(request, context)
        old, new = _plain(request.olds), _plain(request.news)
        names = (old.keys() | new.keys()) - set(kind.outputs) - set(request.ignoreChanges)
        changed = sorted(name for name in names if old.get(name) != new.get(name))
        changed += kind.outdated(old, new)
        return provider_pb2.DiffResponse(
            changes=provider_pb2.DiffResponse.DIFF_SOME if changed else provider_pb2.DiffResponse.DIFF_NONE,
            diffs=changed,
            replaces=[name for name in changed if kind.replaces(name)],
        )

    async def _answer(
        self,
        inputs: Any,
        preview: bool,
        kind: ResourceType,
        work: Callable[[], Awaitable[Properties]],
        context: Any,
    ) -> Any:
        """Run `work` and return the inputs with its outputs.

        In a preview, the outputs are unknown instead.
        """
        try:
            outputs = dict.fromkeys(kind.outputs, rpc.UNKNOWN) if preview else await work()
        except Failure as failure:
            await context.abort(grpc.StatusCode.UNKNOWN, str(failure))
        return _wire(kind, _plain(inputs) | outputs, inputs)

    async def Create(self, request: Any, context: Any) -> Any:
        kind = await self._kind(request, context)
        response = provider_pb2.CreateResponse()

        async def work() -> Properties:
            response.id, outputs = await kind.create(request.name, _plain(request.properties))
            return outputs

        response.properties.CopyFrom(
            await self._answer(request.properties, request.preview, kind, work, context)
        )
        return response

    async def Update(self, request: Any, context: Any) -> Any:
        kind = await self._kind(request, context)
        properties = await self._answer(
            request.news,
            request.preview,
            kind,
            lambda: kind.update(_plain(request.olds) | {"id": request.id}, _plain(request.news)),
            context,
        )
        return provider_pb2.UpdateResponse(properties=properties)

    async def Read(self, request: Any, context: Any) -> Any:
        kind = await self._kind(request, context)
        changed = await kind.read(_plain(request.properties) | {"id": request.id})
        if changed is None:
            return provider_pb2.ReadResponse()
        request.properties.update(changed)
        return provider_pb2.ReadResponse(id=request.id, properties=request.properties, inputs=request.inputs)

    async def Delete(self, request: Any, context: Any) -> Any:
        kind = await self._kind(request, context)
        try:
            await kind.delete(_plain(request.properties) | {"id": request.id})
        except Failure as failure:
            await context.abort(grpc.StatusCode.UNKNOWN, str(failure))
        return empty_pb2.Empty()


def serve(name: str, types: Mapping[str, ResourceType]) -> None:
    """Run the plugin `name` until Pulumi ends it. `types` maps each type token to its implementation."""

    async def listen() -> None:
        server = grpc.aio.server(options=_UNLIMITED)
        provider_pb2_grpc.add_ResourceProviderServicer_to_server(_Provider(name, types), server)
        port = server.add_insecure_port("127.0.0.1:0")
        await server.start()
        print(port, flush=True)
        await server.wait_for_termination()

    asyncio.run(listen())
