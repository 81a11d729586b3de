"""Running a program on Pulumi's mocks, and asking about the graph that it declares."""

import asyncio
import base64
import contextvars
import gzip
import json
import logging
import os
import re
import threading
import zlib
from dataclasses import dataclass
from logging.handlers import BufferingHandler
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pulumi
import pytest
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.struct_pb2 import Struct
from pulumi.runtime import rpc
from pulumi.runtime.config import get_config_secret_keys_env
from pulumi.runtime.mocks import MockMonitor
from pulumi.runtime.proto.resource_pb2 import ResourceInvokeResponse
from pulumi.runtime.stack import run_pulumi_func

import stacks
from rackwright import ConfigError
from rackwright._engine.state import READ_STATE
from rackwright.state.previous import REMOTE_COMMAND
from rackwright.state.stored_programs import packed_data

HOST_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBmhNq1kk2ZLYqVhSaXnCLh8kqBxtJgvN7GJEjQpFzDk"
_DNS_ANSWER = json.dumps({"id": "zone-id", "name_servers": ["ns.test"], "created": True, "others": False})
_SAME_ID = SimpleNamespace(uuid4=lambda: SimpleNamespace(hex=f"test{os.getpid()}"))
_SAME_SEED = SimpleNamespace(token_hex=lambda size: "hush-seed")
_KUBECONFIG = json.dumps(
    {"clusters": [{"cluster": {"server": "inside"}}], "users": [{"user": {"token": "admin-key"}}]}
)
_PXE = {
    name: {"location": f"https://os.test/{name}", "sha256": "0"} for name in ("kernel", "initramfs", "rootfs")
}
_STREAM = {"architectures": {"x86_64": {"artifacts": {"metal": {"formats": {"pxe": _PXE}}}}}}
_BOOKKEEPING = re.compile(r":trigger$|:asked:|:preflight$")
"""The records and the read-only checks that come with a request to replace or remove a node."""
_built = {}
_SECRET = rpc._special_secret_sig


def revealed(value):
    if isinstance(value, dict):
        if value.get(rpc._special_sig_key) == _SECRET:
            return revealed(value["value"])
        return {key: revealed(item) for key, item in value.items()}
    return [revealed(item) for item in value] if isinstance(value, list) else value


def _without_secrets(value):
    if isinstance(value, dict):
        return None if _SECRET in value.values() else {k: _without_secrets(v) for k, v in value.items()}
    return [_without_secrets(item) for item in value] if isinstance(value, list) else value


def _short(urn):
    return urn.rpartition("::")[2]


@dataclass
class Declared:
    request: object
    staged: str | None = None

    @property
    def type(self):
        return self.request.type.rpartition(":")[2]

    @property
    def inputs(self):
        """With a step's program unpacked."""
        inputs = revealed(MessageToDict(self.request.object))
        return inputs | (
            {"stdin": self.unpacked(self.staged or inputs["stdin"])} if "stdin" in inputs else {}
        )

    @staticmethod
    def unpacked(stdin):
        """A relay's program is followed by the one that it runs on the host."""
        if packed := re.search(r"printf %s (\S+) \| base64 --decode \| gzip", stdin):
            text = gzip.decompress(base64.b64decode(packed[1])).decode()
            return text + Declared.unpacked(text) if packed_data(text) else text
        return stdin

    @property
    def visible(self):
        """Its inputs, as a preview shows them."""
        return json.dumps(_without_secrets(MessageToDict(self.request.object)))

    @property
    def watched(self):
        """The inputs whose change the engine acts on."""
        inputs = {k: v for k, v in self.inputs.items() if k not in self.request.ignoreChanges}
        if "metadata" in inputs:
            inputs["metadata"] = {
                k: v
                for k, v in inputs["metadata"].items()
                if f'metadata["{k}"]' not in self.request.ignoreChanges
            }
        return inputs | {"replaced by": revealed(MessageToDict(self.request).get("replacementTrigger"))}


def staged_input(request):
    """The input that a staged step finds in its file, which is gone after the run."""
    inputs = revealed(MessageToDict(request.object))
    if inputs.get("create", "").startswith("read -r file") and inputs["stdin"].startswith("/"):
        return Path(inputs["stdin"].partition("\n")[0]).read_text()
    return None


class Graph(dict):
    """What a program declared, by name."""

    def __init__(self, earlier):
        self.state = dict(earlier.state) if earlier else {}
        self.stored = {
            earlier.urns.get(key) or "urn:pulumi:test::rackwright::{}::{}".format(*key): {"outputs": outputs}
            for key, outputs in (earlier.outputs if earlier else {}).items()
        }
        self.outputs = {}
        self.urns = {}
        self.warnings = []
        self.infos = []
        self.result = None

    def of_type(self, name):
        return {key: each for key, each in self.items() if each.type == name}

    def waits_for(self, name):
        """All that must exist before it."""
        found, todo = set(), [name]
        while todo:
            fresh = set(map(_short, self[todo.pop()].request.dependencies)) - found
            found |= fresh
            todo += fresh
        return found

    def changes_since(self, earlier):
        """A leave, a release or a record only stores what it gets, so a change to one runs nothing."""
        both = [name for name in self.keys() & earlier.keys() if not _BOOKKEEPING.search(name)]
        kept = [name for name in both if "delete" not in self[name].inputs and self[name].type != "Stash"]
        return (
            {name: "create" for name in self.keys() - earlier.keys() if not _BOOKKEEPING.search(name)}
            | {name: "delete" for name in earlier.keys() - self.keys() if not _BOOKKEEPING.search(name)}
            | {name: "change" for name in kept if self[name].watched != earlier[name].watched}
        )


class _Providers(pulumi.runtime.Mocks):
    def __init__(self, graph):
        self._graph = graph

    def call(self, args):
        raise AssertionError(f"unexpected call of {args.token}")

    def new_resource(self, args):
        name, inputs = args.name, args.inputs
        made = self._graph.state.setdefault((args.typ, name), provider_outputs(args.typ, name, inputs))
        self._graph.outputs[args.typ, name] = outputs = inputs | made
        return f"id-{name}", outputs


def provider_outputs(kind, name, inputs):
    """What a provider adds to the inputs of a resource that it creates."""
    number = zlib.crc32(name.encode())
    address = f"10.42.{number % 16}.{number // 16 % 250 + 2}"
    return {
        "Port": {"allFixedIps": [address]},
        "Router": {"externalFixedIps": [{"ipAddress": "203.0.113.1"}]},
        "LoadBalancer": {"vipAddress": address, "vipPortId": f"vip-{name}"},
        "FloatingIp": {"address": f"203.0.113.{number % 250 + 2}"},
        "ApplicationCredential": {"secret": "made-credential"},
        "PrivateKey": {
            "privateKeyOpenssh": _secret(f"private-{name}"),
            "privateKeyPem": _secret(f"private-{name}"),
            "publicKeyOpenssh": HOST_KEY,
        },
        "CertRequest": {"certRequestPem": f"request-{name}"},
        "SelfSignedCert": {"certPem": f"certificate-{name}"},
        "LocallySignedCert": {"certPem": f"certificate-{name}"},
        "Command": {
            "stdout": _DNS_ANSWER if "RACKWRIGHT_DNS" in inputs.get("environment", ()) else _stdout(name)
        },
        "Volume": {"id": f"id-{name}"},
        "SecGroup": {"id": f"id-{name}"},
        "Device": {"id": f"id-{name}", "accessPublicIpv4": f"203.0.113.{number % 250 + 2}"},
        "ReservedIpBlock": {"cidrNotation": "203.0.113.0/24"},
        "Stash": {"output": inputs.get("input")},
        "Instance": {"id": f"id-{name}", "metadata": inputs.get("metadata"), "created": "2026"},
    }.get(kind.rpartition(":")[2], {})


def _secret(value):
    return {rpc._special_sig_key: _SECRET, "value": value}


def _packed(text):
    return base64.b64encode(text.encode()).decode()


def _stdout(name):
    if name.endswith(":found") and name.startswith("grid-"):
        return "swarm-id true 1450"
    if name.endswith(":address"):
        return f"10.12.0.{zlib.crc32(name.encode()) % 250 + 2}"
    if name.endswith(":ignition"):
        return " ".join(["pin", "hush-kubeadmin", _packed(_KUBECONFIG), _packed(json.dumps(_STREAM))])
    if name.endswith(":kubeconfig"):
        return _packed(_KUBECONFIG) if name.startswith("spray-") else _KUBECONFIG
    return f"debian {HOST_KEY}" if name.endswith(":first-contact") else f"result-{name}"


class Monitor(MockMonitor):
    def __init__(self, graph):
        super().__init__(_Providers(graph))
        self._graph, self._lock = graph, threading.Lock()
        self._seen = set()

    def make_urn(self, parent, type_, name):
        """As the engine does. The SDK's mock names only the nearest parent's type."""
        outer = parent.split("::")[2] if parent else "pulumi:pulumi:Stack"
        types = type_ if outer == "pulumi:pulumi:Stack" else f"{outer}${type_}"
        return f"urn:pulumi:test::rackwright::{types}::{name}"

    def Invoke(self, request):
        if request.tok != READ_STATE:
            return super().Invoke(request)
        return ResourceInvokeResponse(**{"return": ParseDict({"outputs": self._graph.stored}, Struct())})

    def RegisterResource(self, request):
        with self._lock:
            assert (request.type, request.name) not in self._seen, f"{request.name} is declared twice"
            self._seen.add((request.type, request.name))
            self._graph.urns[request.type, request.name] = self.make_urn(
                request.parent, request.type, request.name
            )
            if request.type != "pulumi:pulumi:Stack" and not request.type.startswith("pulumi:providers"):
                self._graph[request.name] = Declared(request, staged_input(request))
        return super().RegisterResource(request)


def declare(program, earlier=None, monitor=Monitor):
    """With `earlier`, resources that exist keep their outputs. `result` is what the program returns."""
    graph = Graph(earlier)
    logger, log = logging.Logger("engine", logging.INFO), BufferingHandler(10000)
    logger.addHandler(log)

    async def body():
        value = pulumi.Output.from_input(program())
        graph.result, graph.result_is_secret = await value.future(), await value.is_secret()

    def in_own_context():
        loop = asyncio.new_event_loop()
        loop.set_exception_handler(lambda *_: None)
        asyncio.set_event_loop(loop)
        try:
            pulumi.runtime.settings.set_root_resource(None)
            pulumi.runtime.set_mocks(None, "rackwright", "test", False, logger, monitor(graph))
            pulumi.runtime.settings.SETTINGS.outputs.clear()
            loop.run_until_complete(run_pulumi_func(body))
        finally:
            # What a refused program left unfinished.
            for task in (pending := asyncio.all_tasks(loop)):
                task.cancel()
            loop.run_until_complete(asyncio.gather(*pending, return_exceptions=True))
            loop.run_until_complete(loop.shutdown_default_executor())
            loop.close()

    with (
        patch("rackwright.remote.handover.uuid", _SAME_ID),
        patch("rackwright.state.root_secret.secrets", _SAME_SEED),
    ):
        contextvars.Context().run(in_own_context)
    graph.warnings = [record.getMessage() for record in log.buffer if record.levelno >= logging.WARNING]
    graph.infos = [record.getMessage() for record in log.buffer if record.levelno == logging.INFO]
    return graph


def declare_stack(config, earlier=None, monitor=Monitor):
    """The root program. `result` holds its outputs."""

    def program():
        pulumi.runtime.set_all_config(
            {
                f"rackwright:{key}": value if isinstance(value, str) else json.dumps(value)
                for key, value in config.items()
            },
            get_config_secret_keys_env(),
        )
        stacks.run()
        return pulumi.runtime.get_root_resource().outputs

    return declare(program, earlier, monitor)


def with_remote_steps():
    """In this context, a node's steps are `Step`s that store their programs, as in release 0.2.0."""
    return patch("rackwright.remote.staged.host_step_type", lambda name: REMOTE_COMMAND)


def built(config):
    """`declare_stack` with nothing earlier. Tests share the result, so they only read it."""
    key = json.dumps(config)
    if key not in _built:
        _built[key] = declare_stack(config)
    return _built[key]


def refusal(config, earlier=None):
    with pytest.raises(ConfigError) as caught:
        declare_stack(config, earlier)
    return str(caught.value)
